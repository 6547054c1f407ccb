// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace calls': a line for each segment, indented by its level. */
#include "base/json.h"
#include "base/text.h"
#include "view/trace/printer.h"

/* Deeper levels are written as a number, or deep recursion would print gigabytes of spaces. */
#define MAX_INDENT_LEVELS 200

static const char *const link_names[] = {
	[LINK_CALL] = "call",
	[LINK_EXCEPTION] = "exception",
	[LINK_TAIL_CALL] = "tail call",
	[LINK_SWITCH] = "switch",
};

/* Lines that were inlined from other files would make the range meaningless. */
static void widen_line_range(struct printer *printer, struct line_range *range,
			     const struct stretch *stretch)
{
	const struct mapping *mapping = stretch->range.mapping;
	const char *own = printer_find_line(printer, mapping, stretch->function->start).file;

	for (u64 at = stretch->range.start; at < stretch->range.end;
	     at += range_step(&stretch->range, at)) {
		struct file_line line = printer_find_line(printer, mapping, at);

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
	struct listing *listing = &printer->listing;

	listing_line(listing, "%" PRIu64 "\t%*s", number,
		     2 * min(segment->level, MAX_INDENT_LEVELS), "");
	if (segment->level > MAX_INDENT_LEVELS)
		listing_printf(listing, "[level %d] ", segment->level);
	listing_printf(listing, "%s", segment->activation->function->clone->name);
	if (printer->instructions)
		listing_printf(listing, "\tinst %" PRIu64 ",%" PRIu64, segment->first_instruction,
			       history_segment_end(history, number));
	if (lines.file)
		listing_printf(listing, "\tat %s:%d", lines.file, lines.low);
	if (lines.high > lines.low)
		listing_printf(listing, ",%d", lines.high);
}

static void print_text(struct printer *printer, const struct history *history, u64 last)
{
	struct listing *listing = &printer->listing;
	const struct thread *thread = NULL;

	for (u64 number = printer->first; number <= last && !ferror(listing->stream); number++) {
		const struct segment *segment = &history->segments.items[number - 1];

		if (!segment->activation) {
			printer_gap(printer, number, &history->gaps.items[segment->gap]);
			continue;
		}
		print_segment(printer, history, number);
		if (history->totals.tasks > 1 && thread != segment->activation->thread) {
			thread = segment->activation->thread;
			listing_printf(listing, "\ttask %d %s", thread->task->tid,
				       text_intern(thread->task->name));
		}
	}
}

static void add_link(struct json_object *object, const char *key, u32 number)
{
	json_object_object_add(object, key, number ? json_object_new_uint64(number) : NULL);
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
	add_link(object, "caller", segment->caller);
	add_link(object, "previous", segment->previous);
	add_link(object, "next", segment->next);
	json_object_object_add(object, "tid", json_object_new_int(activation->thread->task->tid));
	if (lines.file) {
		json_add_string(object, "file", lines.file);
		json_add_count(object, "first_line", lines.low);
		json_add_count(object, "last_line", lines.high);
	}
}

static void print_json(struct printer *printer, const struct history *history, u64 last)
{
	FILE *out = printer->listing.stream;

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

void printer_calls(struct printer *printer, const struct history *history, bool json)
{
	(json ? print_json : print_text)(printer, history,
					 min(printer->last, (u64)history->segments.count));
}
