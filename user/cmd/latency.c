// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/latency.h"

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"

#define DEFAULT_ROWS 10

static int measure(struct input *input, struct output *output, bool json, size_t limit)
{
	struct latency latency __cleanup(latency_deinit);

	latency_init(&latency, input->origin, &input->arguments->charge);
	if (input_run(input, &latency.sink) || input_check_found(input, latency.profile))
		return -1;
	if (json)
		latency_print_json(output->file, &latency, limit ?: SIZE_MAX);
	else
		latency_print(output->file, &latency, limit ?: DEFAULT_ROWS);
	return output_commit(output);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct output *output __scoped(output_destroy) = NULL;
	struct input *input __scoped(input_destroy) = NULL;
	struct arguments arguments;
	const char *path = NULL;
	bool json = false;
	size_t limit = 0;
	const struct flag flags[] = { LIMIT_FLAG(&limit, " (10 rows in each table)"),
				      JSON_FLAG(&json, ""),
				      STANDARD_OUTPUT_FLAG(&path),
				      {} };

	arguments_parse(&arguments, command, flags, argc, argv);
	if (arguments.charge.off_cpu)
		return fail_usage(
			"latency is about ticks; for waits, use 'fpstat report --off-cpu'");
	input = input_create(&arguments, 0);
	output = input ? output_create(path) : NULL;
	if (!output)
		return -1;
	if (input->origin->features & ORIGIN_LATENESS && input->origin->unit != UNIT_SAMPLES)
		return fail("the rates differ in %s; name one board, or a range with one rate",
			    input->origin->name);
	if (!(input->origin->features & ORIGIN_LATENESS) || !input->origin->hz)
		return fail(
			"%s does not say how late its samples were; make it with 'fpstat record'",
			input->origin->name);
	return measure(input, output, json, limit);
}

const struct command latency_command = {
	.name = "latency",
	.operands = "[FILE...]",
	.summary = "Show who keeps interrupts off, and for how long",
	.takes = TAKES_SAMPLING | TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.unlisted = FLAG_NAMES("off-cpu", "min-wait", "event", "kallsyms"),
	.max_operands = ANY_NUMBER,
	.run = run,
};
