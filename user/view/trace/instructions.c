// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace insns': a line for each instruction, printed while the trace is read. */
#include "base/error.h"
#include "base/text.h"
#include "symbols/disassemble.h"
#include "view/trace/listing.h"
#include "view/trace/source_lines.h"

/* Starting objdump costs as much as thousands of instructions, so it gets this much at a time. */
#define PAGE_BYTES (32 << 10)

struct page {
	struct arena *arena;
	const char *texts[PAGE_BYTES / INSTRUCTION_BYTES];
};

struct instructions {
	struct history_observer observer;
	const struct listing_options *options;
	FILE *out;
	struct source_lines lines;
	struct table pages;
	bool without_objdump;
};

static const char **text_in_page(struct page *page, u64 address)
{
	return &page->texts[address % PAGE_BYTES / INSTRUCTION_BYTES];
}

static void keep_text(void *context, u64 address, const char *text)
{
	struct page *page = context;

	*text_in_page(page, address) = arena_strndup(page->arena, text, strlen(text));
}

static const char *disassemble(struct instructions *self, const struct mapping *mapping,
			       u64 address)
{
	u64 start = max(address - address % PAGE_BYTES, mapping->start), size;
	const u8 *bytes = mapping_bytes(mapping, start, &size);
	u64 length = min(size, PAGE_BYTES - start % PAGE_BYTES);
	u64 key[] = { (uintptr_t)bytes, start, length };
	bool added;
	struct page *page = table_intern(&self->pages, key, sizeof(key), sizeof(*page), &added);

	page->arena = &self->pages.arena;
	if (added && disassemble_bytes(bytes, length, start, keep_text, page)) {
		notice("no disassembly: %s", error_message());
		self->without_objdump = true;
	}
	return *text_in_page(page, address);
}

static void print_code(struct instructions *self, const struct range *range, u64 address)
{
	u32 length = range_step(range, address);
	u64 size;
	const u8 *bytes = mapping_bytes(range->mapping, address, &size);
	const char *text = NULL;

	if (size < length)
		return;
	fputc('\t', self->out);
	/* Thumb's long instructions are two halves, the more significant first. */
	for (u32 i = 0; i < length; i++)
		fprintf(self->out, "%02x", bytes[i ^ (range->isa == ISA_T32 ? 1 : 3)]);
	if (range->isa == ISA_A64 && !self->without_objdump)
		text = disassemble(self, range->mapping, address);
	if (text)
		fprintf(self->out, "\t%s", text);
}

static void print_instruction(struct instructions *self, const struct stretch *stretch, u64 number,
			      u64 address)
{
	struct file_line line = {};

	fprintf(self->out, "%" PRIu64 "\t0x%016" PRIx64 " <%s%+" PRId64 ">:", number, address,
		stretch->function->clone->name, (s64)(address - stretch->function->start));
	print_code(self, &stretch->range, address);
	if (self->options->lines)
		line = source_lines_find(&self->lines, stretch->range.mapping, address);
	if (line.file)
		fprintf(self->out, "\tat %s:%d", line.file, line.number);
	fputc('\n', self->out);
}

static bool print_stretch(struct history_observer *observer, const struct stretch *stretch)
{
	struct instructions *self = container_of(observer, struct instructions, observer);
	struct span span = self->options->span;
	u64 number = stretch->first_instruction, address = stretch->range.start;
	u64 end = number + (stretch->gap ? 1 : stretch->range.count);

	if (end <= span.first)
		return true;
	if (stretch->gap) {
		fprintf(self->out, "%" PRIu64 "\t", number++);
		gap_print(self->out, stretch->gap);
		fputc('\n', self->out);
	}
	for (; number < end && number <= span.last; number++) {
		if (number >= span.first)
			print_instruction(self, stretch, number, address);
		address += range_step(&stretch->range, address);
	}
	return end <= span.last && !ferror(self->out);
}

int trace_print_instructions(FILE *out, struct trace *trace, const struct stream *stream,
			     const struct listing_options *options)
{
	struct histories *histories __scoped(histories_destroy) =
		histories_create(trace, stream, false);
	struct history *history = histories->of[stream - trace->streams.items];
	struct instructions self = { .observer.see = print_stretch,
				     .options = options,
				     .out = out };
	int status;

	history->observer = &self.observer;
	status = trace_decode(trace, histories) ?:
			 span_check(options->span, history->totals.numbered_instructions,
				    "instruction");
	if (options->lines)
		source_lines_finish(&self.lines);
	table_clear(&self.pages);
	return status;
}
