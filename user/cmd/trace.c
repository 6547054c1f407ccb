// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"
#include "base/output.h"
#include "cmd/arguments.h"
#include "coresight/choose.h"
#include "view/trace/listing.h"

enum action {
	SUMMARY,
	CALLS,
	INSNS
};

static const char *const actions[] = { "summary", "calls", "insns" };

struct request {
	int action;
	struct stream_choice choice;
	struct listing_options listing;
	const char *output;
};

static int flag_index(void *target, const char *value)
{
	char *end;
	long number = strtol(value, &end, 0);

	if (end == value || *end || number < 0 || number >= MAX_CPUS)
		return fail("'%s' is not a number that 'trace summary' could show", value);
	*(int *)target = number;
	return 0;
}

static int read_operands(struct request *request, const struct arguments *arguments)
{
	const struct listing_options *listing = &request->listing;
	const char *range = arguments_operand(arguments, 2);

	request->action = flag_choose(arguments->operands[0], actions, ARRAY_SIZE(actions));
	if (request->action < 0)
		return -1;
	if (request->action == SUMMARY && (range || listing->lines || listing->instructions))
		return fail("a range, --insns and --lines are not for the summary");
	if (request->action == INSNS && listing->json)
		return fail("--json is for summary and calls");
	return range ? span_parse(range, &request->listing.span) : 0;
}

static int print(FILE *out, struct trace *trace, const struct request *request)
{
	const struct stream *stream = NULL;
	int status;

	if (request->action != SUMMARY || request->choice.id >= 0 || request->choice.cpu >= 0) {
		stream = trace_choose_stream(trace, request->choice);
		if (!stream)
			return -1;
	}
	if (request->action == SUMMARY)
		return trace_print_summary(out, trace, stream, request->listing.json);
	if (request->action == CALLS)
		status = trace_print_calls(out, trace, stream, &request->listing);
	else
		status = trace_print_instructions(out, trace, stream, &request->listing);
	trace_notice_missing(trace);
	return status;
}

static int run_trace(const struct command *command, int argc, char **argv)
{
	struct request request = { .choice = { -1, -1 }, .listing.span = SPAN_ALL };
	const struct flag flags[] = {
		{ "stream", 's', "ID", "this stream (the first that has instructions)", flag_index,
		  &request.choice.id },
		{ "cpu", 'C', "CPU", "this CPU's stream", flag_index, &request.choice.cpu },
		{ "insns", 'i', NULL, "give each call's range of instructions", flag_bool,
		  &request.listing.instructions },
		{ "lines", 'l', NULL, "give source lines", flag_bool, &request.listing.lines },
		{ "json", 0, NULL, "print the summary or the calls as JSON", flag_bool,
		  &request.listing.json },
		{ "output", 'o', "FILE", "write to this file", flag_string, &request.output },
		{}
	};
	struct trace *trace __scoped(trace_destroy) = NULL;
	struct output *output __scoped(output_destroy) = NULL;
	struct arguments arguments;

	arguments_parse(&arguments, command, flags, argc, argv);
	if (read_operands(&request, &arguments))
		return fail_usage("%s; see 'fpstat trace --help'", error_message());
	trace = trace_open(arguments.operands[1], &arguments.file);
	output = trace ? output_create(request.output) : NULL;
	if (!output || print(output->file, trace, &request))
		return -1;
	return output_commit(output);
}

const struct command trace_command = {
	.name = "trace",
	.operands = "summary|calls|insns INPUT [N,M|N,+K|N,-K]",
	.summary = "Show exactly what ran, from a CoreSight trace",
	.takes = TAKES_FILES,
	.min_operands = 2,
	.max_operands = 3,
	.run = run_trace,
};
