// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/trace.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "symbols/disassemble.h"
#include "symbols/lines.h"
#include "view/listing.h"

/* Deeper levels are written as a number, or deep recursion would print gigabytes of spaces. */
#define MAX_INDENT_LEVELS 200
/* Starting objdump costs as much as thousands of instructions, so it gets this much at a time. */
#define BATCH_BYTES (32 << 10)

struct file_line {
	const char *file; /* interned; NULL if there is no line */
	int number;
};

struct line_range {
	const char *file; /* NULL if there are no lines */
	int low, high;
};

struct batch {
	struct arena *arena;
	const char *texts[BATCH_BYTES / INSTRUCTION_BYTES];
};

static const char *const link_names[] = {
	[LINK_CALL] = "call",
	[LINK_EXCEPTION] = "exception",
	[LINK_TAIL_CALL] = "tail call",
	[LINK_SWITCH] = "switch",
};

static void list_stream(struct listing *listing, const struct stream *stream)
{
	const struct history_totals *totals = &stream->history->totals;

	listing_line(listing, stream->cpu == CPU_UNKNOWN ? "%6u    -" : "%6u %4u", stream->id,
		     stream->cpu);
	listing_printf(listing,
		       " %-5s %12" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %5" PRIu64
		       " %7" PRIu64 " %7" PRIu64,
		       stream->ete ? "ETE" : "ETMv4", totals->instructions, totals->ranges,
		       totals->segments, totals->exceptions, totals->tasks, totals->gaps,
		       totals->bridged);
}

static void print_gap_counts(FILE *out, const struct stream *stream)
{
	const u64 *counts = stream->history->totals.gaps_by_reason;
	const char *separator = "";

	fprintf(out, "Gaps in stream %u:", stream->id);
	for (int reason = 0; reason < GAP_REASON_COUNT; reason++) {
		if (!counts[reason])
			continue;
		fprintf(out, "%s %" PRIu64 " %s", separator, counts[reason],
			gap_reason_names[reason]);
		separator = ",";
	}
	putc('\n', out);
}

void trace_print_summary(FILE *out, const struct trace *trace)
{
	struct listing listing = {};

	listing_printf(&listing, "%6s %4s %-5s %12s %10s %10s %10s %5s %7s %7s", "stream", "cpu",
		       "unit", "instructions", "ranges", "segments", "exceptions", "tasks", "gaps",
		       "bridged");
	vector_for_each(stream, &trace->streams)
		if (stream->history)
			list_stream(&listing, stream);
	listing_print(&listing, out);
	vector_for_each(stream, &trace->streams)
		if (stream->history && stream->history->totals.gaps)
			print_gap_counts(out, stream);
	vector_for_each(file, &trace->files.all)
		if ((*file)->problem)
			fprintf(out, "No code from %s: %s\n", text_intern((*file)->name),
				(*file)->problem);
}

static void describe_stream(struct json_object *object, const struct stream *stream)
{
	const struct history_totals *totals = &stream->history->totals;
	struct json_object *reasons;

	json_add_count(object, "id", stream->id);
	json_add_if_known(object, "cpu", stream->cpu == CPU_UNKNOWN ? -1 : stream->cpu);
	json_add_string(object, "unit", stream->ete ? "ETE" : "ETMv4");
	json_add_count(object, "ranges", totals->ranges);
	json_add_count(object, "instructions", totals->instructions);
	json_add_count(object, "exceptions", totals->exceptions);
	json_add_count(object, "exception_returns", totals->exception_returns);
	json_add_count(object, "contexts", totals->contexts);
	json_add_count(object, "segments", totals->segments);
	json_add_count(object, "tasks", totals->tasks);
	json_add_count(object, "gaps", totals->gaps);
	json_add_count(object, "bridged", totals->bridged);
	reasons = json_add_object(object, "gap_reasons");
	for (int reason = 0; reason < GAP_REASON_COUNT; reason++)
		if (totals->gaps_by_reason[reason])
			json_add_count(reasons, gap_reason_names[reason],
				       totals->gaps_by_reason[reason]);
}

void trace_print_summary_json(FILE *out, const struct trace *trace)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct json_object *streams = json_add_array(root, "streams");
	struct json_object *missing = json_add_array(root, "missing");

	vector_for_each(stream, &trace->streams)
		if (stream->history)
			describe_stream(json_append_object(streams), stream);
	vector_for_each(file, &trace->files.all) {
		struct json_object *object;

		if (!(*file)->problem)
			continue;
		object = json_append_object(missing);
		json_add_string(object, "file", text_intern((*file)->name));
		json_add_string(object, "problem", (*file)->problem);
	}
	json_print(out, root);
}

/* "7 [gap: missing code at 0x1000 in libc.so.6]" */
static void print_gap(FILE *out, u64 number, const struct gap *gap)
{
	fprintf(out, "%" PRIu64 "\t[gap: %s", number, gap_reason_names[gap->reason]);
	if (gap->address)
		fprintf(out, " at 0x%" PRIx64, gap->address);
	if (gap->file)
		fprintf(out, " in %s", text_intern(gap->file->name));
	fputs("]\n", out);
}

static struct file_line look_up(struct printer *printer, const struct code_file *file, u64 address)
{
	uintptr_t key = (uintptr_t)file;
	struct source_line line;
	bool added;
	struct lines **its = table_intern(&printer->lines_by_file, &key, sizeof(key),
					  sizeof(struct lines *), &added);

	if (added)
		*its = lines_create(file->fd, file->name, NULL);
	if (!lines_find(*its, address, &line))
		return (struct file_line){};
	printer->found_lines = true;
	return (struct file_line){ text_intern(line.file), line.number };
}

static struct file_line find_line(struct printer *printer, const struct mapping *mapping,
				  u64 address)
{
	u64 key[] = { (uintptr_t)mapping->part->file, 0 };
	struct file_line *line;
	bool added;

	if (!mapping_link_address(mapping, address, &key[1]))
		return (struct file_line){};
	line = table_intern(&printer->lines_by_address, key, sizeof(key), sizeof(*line), &added);
	if (added)
		*line = look_up(printer, mapping->part->file, key[1]);
	return *line;
}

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
	fprintf(printer->out, "\t%0*x", 2 * (int)length, code);
	if (range->isa == ISA_A64 && !printer->without_objdump)
		text = disassemble(printer, range->mapping, address);
	if (text)
		fprintf(printer->out, "\t%s", text);
}

static void print_instruction(struct printer *printer, const struct stretch *stretch, u64 number,
			      u64 address)
{
	struct file_line line = {};

	fprintf(printer->out, "%" PRIu64 "\t0x%016" PRIx64 " <%s%+" PRId64 ">:", number, address,
		stretch->function->clone->name, (s64)(address - stretch->function->start));
	print_code(printer, &stretch->range, address);
	if (printer->lines)
		line = find_line(printer, stretch->range.mapping, address);
	if (line.file)
		fprintf(printer->out, "\tat %s:%d", line.file, line.number);
	putc('\n', printer->out);
}

bool printer_see_instructions(struct history_observer *observer, const struct stretch *stretch)
{
	struct printer *printer = container_of(observer, struct printer, observer);
	u64 number = stretch->first_instruction, address = stretch->range.start;
	u64 end = number + (stretch->gap ? 1 : stretch->range.count);

	if (end <= printer->first)
		return true;
	if (stretch->gap)
		print_gap(printer->out, number++, stretch->gap);
	for (; number < end && number <= printer->last; number++) {
		if (number >= printer->first)
			print_instruction(printer, stretch, number, address);
		address += range_step(&stretch->range, address);
	}
	return end <= printer->last && !ferror(printer->out);
}

/* Lines that were inlined from other files would make the range meaningless. */
static void widen_line_range(struct printer *printer, struct line_range *range,
			     const struct stretch *stretch)
{
	const struct mapping *mapping = stretch->range.mapping;
	const char *own = find_line(printer, mapping, stretch->function->start).file;

	for (u64 at = stretch->range.start; at < stretch->range.end;
	     at += range_step(&stretch->range, at)) {
		struct file_line line = find_line(printer, mapping, at);

		if (!line.file || line.file != (own ?: range->file ?: line.file))
			continue;
		range->low = range->file ? min(range->low, line.number) : line.number;
		range->high = max(range->high, line.number);
		range->file = line.file;
	}
}

bool printer_see_lines(struct history_observer *observer, const struct stretch *stretch)
{
	struct printer *printer = container_of(observer, struct printer, observer);

	if (stretch->segment >= printer->first && stretch->segment <= printer->last) {
		vector_reserve(&printer->line_ranges, stretch->segment - printer->first + 1);
		if (stretch->function)
			widen_line_range(
				printer,
				&printer->line_ranges.items[stretch->segment - printer->first],
				stretch);
	}
	/* Levels depend on all that follows. */
	return true;
}

static struct line_range lines_of(const struct printer *printer, u64 number)
{
	if (!printer->lines)
		return (struct line_range){};
	return printer->line_ranges.items[number - printer->first];
}

static void print_segment(struct printer *printer, const struct history *history, u64 number)
{
	const struct segment *segment = &history->segments.items[number - 1];
	struct line_range lines = lines_of(printer, number);
	FILE *out = printer->out;

	fprintf(out, "%" PRIu64 "\t%*s", number, 2 * min(segment->level, MAX_INDENT_LEVELS), "");
	if (segment->level > MAX_INDENT_LEVELS)
		fprintf(out, "[level %d] ", segment->level);
	fprintf(out, "%s", segment->activation->function->clone->name);
	if (printer->instructions)
		fprintf(out, "\tinst %" PRIu64 ",%" PRIu64, segment->first_instruction,
			history_segment_end(history, number));
	if (lines.file)
		fprintf(out, "\tat %s:%d", lines.file, lines.low);
	if (lines.high > lines.low)
		fprintf(out, ",%d", lines.high);
}

void printer_calls(struct printer *printer, const struct history *history)
{
	u64 last = min(printer->last, (u64)history->segments.count);
	FILE *out = printer->out;
	const struct thread *thread = NULL;

	for (u64 number = printer->first; number <= last && !ferror(out); number++) {
		const struct segment *segment = &history->segments.items[number - 1];

		if (!segment->activation) {
			print_gap(printer->out, number, &history->gaps.items[segment->gap]);
			continue;
		}
		print_segment(printer, history, number);
		if (history->totals.tasks > 1 && thread != segment->activation->thread) {
			thread = segment->activation->thread;
			fprintf(out, "\ttask %d %s", thread->task->tid,
				text_intern(thread->task->name));
		}
		putc('\n', out);
	}
}

static void describe_gap(struct json_object *object, const struct gap *gap)
{
	char *address __free = gap->address ? xasprintf("0x%" PRIx64, gap->address) : NULL;

	json_add_string(object, "gap", gap_reason_names[gap->reason]);
	json_add_bool(object, "bridged", gap->bridged);
	json_add_string(object, "address", address);
	json_add_string(object, "file", gap->file ? text_intern(gap->file->name) : NULL);
}

static void describe_segment(struct json_object *object, const struct segment *segment,
			     struct line_range lines)
{
	const struct activation *activation = segment->activation;

	json_add_string(object, "function", activation->function->clone->name);
	json_add_string(object, "module", activation->function->clone->module);
	json_add_count(object, "level", segment->level);
	json_add_string(object, "entered",
			activation->parent ? link_names[activation->link] : NULL);
	json_add_if_known(object, "caller", (s64)segment->caller ?: -1);
	json_add_if_known(object, "previous", (s64)segment->previous ?: -1);
	json_add_if_known(object, "next", (s64)segment->next ?: -1);
	json_object_object_add(object, "tid", json_object_new_int(activation->thread->task->tid));
	if (lines.file) {
		json_add_string(object, "file", lines.file);
		json_add_count(object, "first_line", lines.low);
		json_add_count(object, "last_line", lines.high);
	}
}

void printer_calls_json(struct printer *printer, const struct history *history)
{
	u64 last = min(printer->last, (u64)history->segments.count);
	FILE *out = printer->out;

	fputs("{\"segments\": [\n", out);
	for (u64 number = printer->first; number <= last && !ferror(out); number++) {
		struct json_object *object __scoped(json_object_put) = json_object_new_object();
		const struct segment *segment = &history->segments.items[number - 1];

		json_add_count(object, "number", number);
		json_add_count(object, "first_instruction", segment->first_instruction);
		json_add_count(object, "last_instruction", history_segment_end(history, number));
		if (segment->activation)
			describe_segment(object, segment, lines_of(printer, number));
		else
			describe_gap(object, &history->gaps.items[segment->gap]);
		fprintf(out, "%s%s\n",
			json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE),
			number < last ? "," : "");
	}
	fputs("]}\n", out);
}

void printer_deinit(struct printer *printer)
{
	struct lines **its;

	if (printer->lines && !printer->found_lines)
		notice("found no source lines; they need the ELF files, built with -g");
	table_for_each(its, &printer->lines_by_file)
		if (*its)
			lines_destroy(*its);
	table_clear(&printer->lines_by_file);
	table_clear(&printer->lines_by_address);
	table_clear(&printer->batches);
	free(printer->line_ranges.items);
}
