// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace summary': totals and gaps for each stream. */
#include "base/json.h"
#include "base/text.h"
#include "view/trace/printer.h"

static void list_row(struct listing *listing, const struct stream *stream)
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

static void list_gaps(struct listing *listing, const struct stream *stream)
{
	const u64 *counts = stream->history->totals.gaps_by_reason;
	const char *separator = "";

	listing_line(listing, "Gaps in stream %u:", stream->id);
	for (int reason = 0; reason < GAP_REASON_COUNT; reason++) {
		if (!counts[reason])
			continue;
		listing_printf(listing, "%s %" PRIu64 " %s", separator, counts[reason],
			       gap_reason_names[reason]);
		separator = ",";
	}
}

static void print_text(FILE *out, const struct trace *trace)
{
	struct listing listing __cleanup(listing_clear) = { .stream = out };

	listing_line(&listing, "%6s %4s %-5s %12s %10s %10s %10s %5s %7s %7s", "stream", "cpu",
		     "unit", "instructions", "ranges", "segments", "exceptions", "tasks", "gaps",
		     "bridged");
	vector_for_each(stream, &trace->streams)
		if (stream->history)
			list_row(&listing, stream);
	vector_for_each(stream, &trace->streams)
		if (stream->history && stream->history->totals.gaps)
			list_gaps(&listing, stream);
	vector_for_each(file, &trace->files.all)
		if ((*file)->problem)
			listing_line(&listing, "No code from %s: %s", text_intern((*file)->name),
				     (*file)->problem);
}

static void describe_stream(struct json_object *object, const struct stream *stream)
{
	const struct history_totals *totals = &stream->history->totals;
	struct json_object *reasons;

	json_add_count(object, "id", stream->id);
	json_object_object_add(object, "cpu",
			       stream->cpu == CPU_UNKNOWN ? NULL :
							    json_object_new_int(stream->cpu));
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

static void print_json(FILE *out, const struct trace *trace)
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

void trace_print_summary(FILE *out, const struct trace *trace, bool json)
{
	(json ? print_json : print_text)(out, trace);
}
