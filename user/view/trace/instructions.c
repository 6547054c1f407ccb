// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace insns': a line for each instruction, printed while the trace is read. */
#include "base/error.h"
#include "base/text.h"
#include "symbols/disassemble.h"
#include "view/trace/printer.h"

/* Starting objdump costs as much as thousands of instructions, so it gets this much at a time. */
#define BATCH_BYTES (32 << 10)

struct batch {
	struct arena *arena;
	const char *texts[BATCH_BYTES / INSTRUCTION_BYTES];
};

static const char **text_in_batch(struct batch *batch, u64 address)
{
	return &batch->texts[address % BATCH_BYTES / INSTRUCTION_BYTES];
}

static void keep_text(void *context, u64 address, const char *text)
{
	struct batch *batch = context;

	*text_in_batch(batch, address) = arena_strndup(batch->arena, text, strlen(text));
}

static const char *disassemble(struct printer *printer, const struct mapping *mapping, u64 address)
{
	u64 start = max(address - address % BATCH_BYTES, mapping->start), size;
	const u8 *bytes = mapping_bytes(mapping, start, &size);
	u64 length = min(size, BATCH_BYTES - start % BATCH_BYTES);
	u64 key[] = { (uintptr_t)bytes, start, length };
	bool added;
	struct batch *batch =
		table_intern(&printer->batches, key, sizeof(key), sizeof(*batch), &added);

	batch->arena = &printer->batches.arena;
	if (added && disassemble_bytes(bytes, length, start, keep_text, batch)) {
		notice("no disassembly: %s", error_message());
		printer->without_objdump = true;
	}
	return *text_in_batch(batch, address);
}

static void print_code(struct printer *printer, const struct range *range, u64 address)
{
	u32 length = range_step(range, address), code = 0;
	u64 size;
	const u8 *bytes = mapping_bytes(range->mapping, address, &size);
	const char *text = NULL;

	if (size < length)
		return;
	/* Thumb's long instructions are two halves, the more significant first. */
	for (u32 i = 0; i < length; i++)
		code = code << 8 | bytes[i ^ (range->isa == ISA_T32 ? 1 : 3)];
	listing_printf(&printer->listing, "\t%0*x", 2 * (int)length, code);
	if (range->isa == ISA_A64 && !printer->without_objdump)
		text = disassemble(printer, range->mapping, address);
	if (text)
		listing_printf(&printer->listing, "\t%s", text);
}

static void print_instruction(struct printer *printer, const struct stretch *stretch, u64 number,
			      u64 address)
{
	struct file_line line = {};

	listing_line(&printer->listing, "%" PRIu64 "\t0x%016" PRIx64 " <%s%+" PRId64 ">:", number,
		     address, stretch->function->clone->name,
		     (s64)(address - stretch->function->start));
	print_code(printer, &stretch->range, address);
	if (printer->lines)
		line = printer_find_line(printer, stretch->range.mapping, address);
	if (line.file)
		listing_printf(&printer->listing, "\tat %s:%d", line.file, line.number);
}

bool printer_see_instructions(struct history_observer *observer, const struct stretch *stretch)
{
	struct printer *printer = container_of(observer, struct printer, observer);
	u64 number = stretch->first_instruction, address = stretch->range.start;
	u64 end = number + (stretch->gap ? 1 : stretch->range.count);

	if (end <= printer->first)
		return true;
	if (stretch->gap)
		printer_gap(printer, number++, stretch->gap);
	for (; number < end && number <= printer->last; number++) {
		if (number >= printer->first)
			print_instruction(printer, stretch, number, address);
		address += range_step(&stretch->range, address);
	}
	return end <= printer->last && !ferror(printer->listing.stream);
}
