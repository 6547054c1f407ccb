// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace calls': a line for each segment, indented by its level. */
#include "base/json.h"
#include "base/text.h"
#include "view/trace/listing.h"
#include "view/trace/source_lines.h"

/* Deeper levels are written as a number, or deep recursion would print gigabytes of spaces. */
#define MAX_INDENT_LEVELS 200

static const char *const link_names[] = {
	[LINK_CALL] = "call",
	[LINK_EXCEPTION] = "exception",
	[LINK_TAIL_CALL] = "tail call",
	[LINK_SWITCH] = "switch",
};

struct line_range {
	const char *file; /* NULL if there are no lines */
	int low, high;
};

struct calls {
	struct history_observer observer;
	const struct listing_options *options;
	const struct history *history;
	FILE *out;
	struct source_lines lines;
	VECTOR(struct line_range) line_ranges; /* by segment, from the span's first */
};

void gap_print(FILE *out, const struct gap *gap)
{
	fprintf(out, "[gap: %s", gap_reason_names[gap->reason]);
	if (gap->address)
		fprintf(out, " at 0x%" PRIx64, gap->address);
	if (gap->file)
		fprintf(out, " in %s", text_intern(gap->file->name));
	fputc(']', out);
}

/* Lines that were inlined from other files would make the range meaningless. */
static void widen_line_range(struct calls *calls, struct line_range *range,
			     const struct stretch *stretch)
{
	const struct mapping *mapping = stretch->range.mapping;
	const char *own = source_lines_find(&calls->lines, mapping, stretch->function->start).file;

	for (u64 at = stretch->range.start; at < stretch->range.end;
	     at += range_step(&stretch->range, at)) {
		struct file_line line = source_lines_find(&calls->lines, mapping, at);

		if (!line.file || line.file != (own ?: range->file ?: line.file))
			continue;
		range->low = range->file ? min(range->low, line.number) : line.number;
		range->high = max(range->high, line.number);
		range->file = line.file;
	}
}

static bool collect_lines(struct history_observer *observer, const struct stretch *stretch)
{
	struct calls *calls = container_of(observer, struct calls, observer);
	struct span span = calls->options->span;

	if (stretch->segment >= span.first && stretch->segment <= span.last) {
		vector_reserve(&calls->line_ranges, stretch->segment - span.first + 1);
		if (stretch->function)
			widen_line_range(calls,
					 &calls->line_ranges.items[stretch->segment - span.first],
					 stretch);
	}
	/* Levels depend on all that follows. */
	return true;
}

static struct line_range lines_of(const struct calls *calls, u64 number)
{
	if (!calls->options->lines)
		return (struct line_range){};
	return calls->line_ranges.items[number - calls->options->span.first];
}

static void print_segment(const struct calls *calls, u64 number, bool name_task)
{
	const struct segment *segment = &calls->history->segments.items[number - 1];
	const struct task *task = segment->activation->thread->task;
	struct line_range lines = lines_of(calls, number);
	FILE *out = calls->out;

	fprintf(out, "%*s", 2 * min(segment->level, MAX_INDENT_LEVELS), "");
	if (segment->level > MAX_INDENT_LEVELS)
		fprintf(out, "[level %d] ", segment->level);
	fputs(segment->activation->function->clone->name, out);
	if (calls->options->instructions)
		fprintf(out, "\tinst %" PRIu64 ",%" PRIu64, segment->first_instruction,
			history_segment_end(calls->history, number));
	if (lines.file)
		fprintf(out, "\tat %s:%d", lines.file, lines.low);
	if (lines.high > lines.low)
		fprintf(out, ",%d", lines.high);
	if (name_task)
		fprintf(out, "\ttask %d %s", task->tid, text_intern(task->name));
}

static void print_text(const struct calls *calls, struct span span)
{
	const struct history *history = calls->history;
	const struct thread *thread = NULL;

	for (u64 number = span.first; number <= span.last && !ferror(calls->out); number++) {
		const struct segment *segment = &history->segments.items[number - 1];

		fprintf(calls->out, "%" PRIu64 "\t", number);
		if (segment->activation) {
			print_segment(calls, number,
				      history->totals.tasks > 1 &&
					      thread != segment->activation->thread);
			thread = segment->activation->thread;
		} else {
			gap_print(calls->out, &history->gaps.items[segment->gap]);
		}
		fputc('\n', calls->out);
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

static void print_json(const struct calls *calls, struct span span)
{
	const struct history *history = calls->history;

	fputs("{\"segments\": [\n", calls->out);
	for (u64 number = span.first; number <= span.last && !ferror(calls->out); number++) {
		struct json_object *object __scoped(json_object_put) = json_object_new_object();
		const struct segment *segment = &history->segments.items[number - 1];

		json_add_count(object, "number", number);
		json_add_count(object, "first_instruction", segment->first_instruction);
		json_add_count(object, "last_instruction", history_segment_end(history, number));
		if (segment->activation)
			describe_segment(object, segment, lines_of(calls, number));
		else
			describe_gap(object, &history->gaps.items[segment->gap]);
		fprintf(calls->out, "%s%s\n",
			json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE),
			number < span.last ? "," : "");
	}
	fputs("]}\n", calls->out);
}

int trace_print_calls(FILE *out, struct trace *trace, const struct stream *stream,
		      const struct listing_options *options)
{
	struct histories *histories __scoped(histories_destroy) =
		histories_create(trace, stream, true);
	struct history *history = histories->of[stream - trace->streams.items];
	struct calls calls = {
		.observer.see = collect_lines, .options = options, .history = history, .out = out
	};
	struct span span = options->span;
	int status;

	history->observer = options->lines ? &calls.observer : NULL;
	status = trace_decode(trace, histories) ?:
			 span_check(span, history->segments.count, "segment");
	span.last = min(span.last, (u64)history->segments.count);
	if (!status)
		(options->json ? print_json : print_text)(&calls, span);
	if (options->lines)
		source_lines_finish(&calls.lines);
	free(calls.line_ranges.items);
	return status;
}
