// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/history.h"

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"

#define USUAL_MAX_ROWS 25
#define TEXT_NAMES 1
#define JSON_NAMES 5

static u64 usual_step_ns(u64 span_ns)
{
	static const u32 minutes[] = { 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720 };

	for (size_t i = 0; i < ARRAY_SIZE(minutes); i++)
		if (span_ns <= USUAL_MAX_ROWS * minutes[i] * NSEC_PER_MINUTE)
			return minutes[i] * NSEC_PER_MINUTE;
	return (span_ns / NSEC_PER_DAY / (TIMELINE_MAX_ROWS - 2) + 1) * NSEC_PER_DAY;
}

/* With no start given, it is the last day: all of a month would take a Pi minutes. */
static int choose_period(struct history *history, struct parts *parts)
{
	struct period extent = history->extent = parts_extent(parts), *wanted = &parts->period;
	u64 end_ns = min(wanted->to_ns, extent.to_ns);

	if (extent.to_ns == UINT64_MAX)
		return fail("history cannot read a pipe; save it as a file first");
	if (!wanted->from_ns && end_ns > extent.from_ns + NSEC_PER_DAY + NSEC_PER_HOUR)
		wanted->from_ns = end_ns - NSEC_PER_DAY - end_ns % NSEC_PER_HOUR;
	history->period.from_ns = max(wanted->from_ns, extent.from_ns);
	history->period.to_ns = end_ns;
	return parts_choose(parts);
}

static int choose_step(struct history *history)
{
	struct period period = history->period;
	u64 span_ns = period.to_ns - min(period.to_ns, period.from_ns);

	if (!history->step_ns)
		history->step_ns = usual_step_ns(span_ns);
	if (span_ns / history->step_ns > TIMELINE_MAX_ROWS - 2)
		return fail_usage("that would be over %d rows; raise --step, or narrow the range",
				  TIMELINE_MAX_ROWS);
	return 0;
}

static struct timeline *board_for(struct history *history, const char *host)
{
	vector_for_each(board, &history->boards)
		if ((*board)->host == host)
			return *board;
	return *vector_add(&history->boards) =
		       timeline_create(host, history->period.from_ns, history->step_ns);
}

static int read_part(struct history *history, struct parts *parts, struct part *part)
{
	struct source *source __scoped(source_destroy) = parts_open(parts, part);
	struct timeline *timeline = board_for(history, part->host);
	int more;

	if (!source)
		return -1;
	timeline_begin_source(timeline, &source->origin);
	while ((more = source->read(source, &timeline->sink)) > 0)
		;
	return more;
}

static int read_history(struct history *history, const struct arguments *arguments)
{
	struct parts *parts __scoped(parts_destroy) = parts_create(arguments, 0);

	if (!parts || parts_check_dated(parts, "use 'fpstat report'") ||
	    choose_period(history, parts) || choose_step(history))
		return -1;
	vector_for_each(part, &parts->chosen) {
		if (!(*part)->origin.hz)
			return fail("%s does not tell its rate; use 'fpstat report'",
				    (*part)->path);
		if (read_part(history, parts, *part))
			return -1;
	}
	vector_for_each(board, &history->boards)
		timeline_finish(*board, history->period);
	history->name = parts->name;
	history->unreadable = parts->unreadable;
	return parts_check_found(parts);
}

static void history_deinit(struct history *history)
{
	vector_for_each(board, &history->boards)
		timeline_destroy(*board);
	free(history->boards.items);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct output *output __scoped(output_destroy) = NULL;
	struct history history __cleanup(history_deinit) = {};
	struct arguments arguments;
	const char *path = NULL;
	bool json = false;
	size_t limit = 0;
	const struct flag flags[] = { { "step", 0, "TIME", "a row for so long, in whole minutes",
					flag_duration, &history.step_ns },
				      LIMIT_FLAG(&limit,
						 " (1 task and 1 function in a row; in JSON, 5)"),
				      JSON_FLAG(&json, ""),
				      STANDARD_OUTPUT_FLAG(&path),
				      {} };

	arguments_parse(&arguments, command, flags, argc, argv);
	if (history.step_ns % NSEC_PER_MINUTE || history.step_ns > 31 * NSEC_PER_DAY)
		return fail_usage("--step takes whole minutes, up to 31 days: 1m, 15m, 1h or 1d");
	if (!arguments.nr_operands)
		arguments_use_history(&arguments);
	if (read_history(&history, &arguments))
		return -1;
	output = output_create(path);
	if (!output)
		return -1;
	if (json)
		history_print_json(output->file, &history, limit ?: JSON_NAMES);
	else
		history_print(output->file, &history, limit ?: TEXT_NAMES);
	return output_commit(output);
}

const struct command history_command = {
	.name = "history",
	.operands = "[DIR...]",
	.summary = "Show the agent's history: load, top tasks, peaks and gaps",
	.takes = TAKES_RANGE,
	.max_operands = ANY_NUMBER,
	.run = run,
};
