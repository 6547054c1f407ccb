// SPDX-License-Identifier: GPL-2.0-or-later
/* 'trace summary': totals and gaps for each stream. */
#include "base/json.h"
#include "base/text.h"
#include "view/trace/listing.h"

static void print_row(FILE *out, const struct stream *stream, const struct history_totals *totals)
{
	fprintf(out, "%6u ", stream->id);
	if (stream->cpu == CPU_UNKNOWN)
		fprintf(out, "%4s", "-");
	else
		fprintf(out, "%4u", stream->cpu);
	fprintf(out,
		" %-5s %12" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %5" PRIu64
		" %7" PRIu64 " %7" PRIu64 "\n",
		stream->ete ? "ETE" : "ETMv4", totals->instructions, totals->ranges,
		totals->segments, totals->exceptions, totals->tasks, totals->gaps, totals->bridged);
}

static void print_gaps(FILE *out, const struct stream *stream, const struct history_totals *totals)
{
	const char *separator = "";

	fprintf(out, "Gaps in stream %u:", stream->id);
	for (int reason = 0; reason < GAP_REASON_COUNT; reason++) {
		if (!totals->gaps_by_reason[reason])
			continue;
		fprintf(out, "%s %" PRIu64 " %s", separator, totals->gaps_by_reason[reason],
			gap_reason_names[reason]);
		separator = ",";
	}
	fputc('\n', out);
}

static void print_text(FILE *out, const struct trace *trace, const struct histories *histories)
{
	fprintf(out, "%6s %4s %-5s %12s %10s %10s %10s %5s %7s %7s\n", "stream", "cpu", "unit",
		"instructions", "ranges", "segments", "exceptions", "tasks", "gaps", "bridged");
	for (size_t i = 0; i < histories->count; i++)
		if (histories->of[i])
			print_row(out, &trace->streams.items[i], &histories->of[i]->totals);
	for (size_t i = 0; i < histories->count; i++)
		if (histories->of[i] && histories->of[i]->totals.gaps)
			print_gaps(out, &trace->streams.items[i], &histories->of[i]->totals);
	vector_for_each(file, &trace->files.all)
		if ((*file)->problem)
			fprintf(out, "No code from %s: %s\n", text_intern((*file)->name),
				(*file)->problem);
}

static void describe_stream(struct json_object *object, const struct stream *stream,
			    const struct history_totals *totals)
{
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

static void print_json(FILE *out, const struct trace *trace, const struct histories *histories)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct json_object *streams = json_add_array(root, "streams");
	struct json_object *missing = json_add_array(root, "missing");

	for (size_t i = 0; i < histories->count; i++)
		if (histories->of[i])
			describe_stream(json_append_object(streams), &trace->streams.items[i],
					&histories->of[i]->totals);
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

int trace_print_summary(FILE *out, struct trace *trace, const struct stream *stream, bool json)
{
	struct histories *histories __scoped(histories_destroy) =
		histories_create(trace, stream, false);

	if (trace_decode(trace, histories))
		return -1;
	(json ? print_json : print_text)(out, trace, histories);
	return 0;
}
