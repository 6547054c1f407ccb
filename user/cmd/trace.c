// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "cmd/arguments.h"
#include "coresight/decoder.h"
#include "view/trace.h"

enum action {
	SUMMARY,
	CALLS,
	INSNS
};

static const char *const actions[] = { "summary", "calls", "insns" };

struct request {
	int action;
	int stream_id, cpu; /* -1 for any */
	bool json;
	struct printer printer;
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

/* GDB's forms: "N,M", "N,+K" for K from N on, "N,-K" for K up to N, and "N" for ten from N on. */
static int parse_range(const char *text, u64 *first, u64 *last)
{
	char *copy __free = xstrdup(text), *rest = copy;
	const char *start = strsep(&rest, ",");
	const char *second = rest ? rest + strspn(rest, " ") : "+10";
	bool relative = *second == '+' || *second == '-';
	u64 number, other;

	if (parse_number(start, 1, INT64_MAX, &number) ||
	    parse_number(second + relative, 1, INT64_MAX, &other))
		return fail("'%s' is not a range; write N,M or N,+K or N,-K, counting from 1",
			    text);
	if (*second == '-') {
		*first = other < number ? number - other + 1 : 1;
		*last = number;
	} else {
		*first = number;
		*last = relative ? number + other - 1 : other;
	}
	return *last < *first ? fail("the range '%s' ends before it starts", text) : 0;
}

static int read_operands(struct request *request, const struct arguments *arguments)
{
	struct printer *printer = &request->printer;
	const char *range = arguments_operand(arguments, 2);

	request->action = flag_choose(arguments->operands[0], actions, ARRAY_SIZE(actions));
	if (request->action < 0)
		return -1;
	if (request->action == SUMMARY && (range || printer->lines || printer->instructions))
		return fail("a range, --insns and --lines are not for the summary");
	if (request->action == INSNS && request->json)
		return fail("--json is for summary and calls");
	return range ? parse_range(range, &printer->first, &printer->last) : 0;
}

static int print_history(struct trace *trace, const struct stream *stream, struct request *request)
{
	struct printer *printer = &request->printer;
	bool calls = request->action == CALLS;
	u64 count;

	printer->observer.see = calls ? printer_see_lines : printer_see_instructions;
	if (trace_decode(trace, stream, calls,
			 calls && !printer->lines ? NULL : &printer->observer))
		return -1;
	count = calls ? stream->history->totals.segments :
			stream->history->totals.numbered_instructions;
	if (printer->first > max(count, UINT64_C(1)))
		return fail("the range starts at %" PRIu64 ", but the last %s is %" PRIu64,
			    printer->first, calls ? "segment" : "instruction", count);
	if (calls)
		(request->json ? printer_calls_json : printer_calls)(printer, stream->history);
	return 0;
}

static int print(FILE *out, struct trace *trace, struct request *request)
{
	const struct stream *stream = NULL;
	int status;

	if (request->action != SUMMARY || request->stream_id >= 0 || request->cpu >= 0) {
		stream = trace_choose_stream(trace, request->stream_id, request->cpu);
		if (!stream)
			return -1;
	}
	if (request->action == SUMMARY) {
		if (trace_decode(trace, stream, false, NULL))
			return -1;
		(request->json ? trace_print_summary_json : trace_print_summary)(out, trace);
		return 0;
	}
	request->printer.out = out;
	status = print_history(trace, stream, request);
	printer_deinit(&request->printer);
	trace_notice_missing(trace);
	return status;
}

static int run_trace(const struct command *command, int argc, char **argv)
{
	struct request request = { .stream_id = -1,
				   .cpu = -1,
				   .printer = { .first = 1, .last = UINT64_MAX } };
	const struct flag flags[] = {
		{ "stream", 's', "ID", "this stream (the first that has instructions)", flag_index,
		  &request.stream_id },
		{ "cpu", 'C', "CPUS", CPU_HELP "; a stream has one, so name just that", flag_index,
		  &request.cpu },
		{ "insns", 'i', NULL, "give each call's range of instructions", flag_bool,
		  &request.printer.instructions },
		{ "lines", 'l', NULL, "give source lines", flag_bool, &request.printer.lines },
		JSON_FLAG(&request.json, "; for summary and calls"),
		STANDARD_OUTPUT_FLAG(&request.output),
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
	.unlisted = FLAG_NAMES("event"),
	.min_operands = 2,
	.max_operands = 3,
	.run = run_trace,
};
