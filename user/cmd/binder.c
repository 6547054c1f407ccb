// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/binder.h"

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"

/* The samples are not shown, and only pace the reading of the trace. */
#define PACING_HZ 10

struct binder_options {
	struct binder_selection selection;
	size_t rows;
	bool json;
	const char *output;
};

static struct input *open_input(struct arguments *arguments)
{
	struct input *input __scoped(input_destroy) = NULL;

	if (!arguments->nr_operands) {
		arguments->binder = true;
		arguments->device.hz = arguments->device.hz ?: PACING_HZ;
	}
	input = input_create(arguments, INPUT_RAW);
	if (!input)
		return NULL;
	if (!(input->origin->features & ORIGIN_BINDER)) {
		fail("%s holds no Binder calls; make it with 'fpstat record --binder'",
		     input->origin->name);
		return NULL;
	}
	return take(input);
}

static int summarise(struct arguments *arguments, const struct binder_options *options)
{
	struct binder_summary *summary __scoped(binder_summary_destroy) =
		binder_summary_create(&options->selection);
	struct input *input __scoped(input_destroy) = open_input(arguments);
	struct output *output __scoped(output_destroy) =
		input ? output_create(options->output) : NULL;

	if (!output || input_run(input, &summary->sink))
		return -1;
	binder_summary_finish(summary);
	if (options->json)
		binder_print_json(output->file, summary);
	else
		binder_print_text(output->file, summary, options->rows);
	return output_commit(output);
}

static int run_binder(const struct command *command, int argc, char **argv)
{
	struct binder_options options = { .rows = 40, .selection.nr_slowest = 10 };
	struct binder_selection *selection = &options.selection;
	const struct flag flags[] = { { "client", 0, "PATTERN",
					CLIENT_HELP "; its own calls, and those made for it",
					flag_string, &selection->client },
				      { "server", 0, "PATTERN", "only calls to this process",
					flag_string, &selection->server },
				      LIMIT_FLAG(&options.rows, " (40 rows)"),
				      { "rows", 0, "N", NULL, flag_limit, &options.rows },
				      { "slowest", 0, "N", "slow calls to list (10)", flag_count,
					&selection->nr_slowest },
				      JSON_FLAG(&options.json, "; it has all rows"),
				      STANDARD_OUTPUT_FLAG(&options.output),
				      {} };
	struct arguments arguments;

	arguments_parse(&arguments, command, flags, argc, argv);
	if (CPU_COUNT(&arguments.filter.cpus) || arguments.charge.off_cpu)
		return fail_usage(
			"-C and --off-cpu select samples, not calls; use them with 'report'");
	if (selection->nr_slowest > BINDER_MAX_SLOWEST)
		return fail_usage("--slowest: the limit is %d", BINDER_MAX_SLOWEST);
	selection->pids = arguments.filter.pids.items;
	selection->nr_pids = arguments.filter.pids.count;
	return summarise(&arguments, &options);
}

const struct command binder_command = {
	.name = "binder",
	.operands = "[FILE...]",
	.summary = "Show who calls whom over Binder, and how long it takes",
	.takes = TAKES_SAMPLING | TAKES_RANGE,
	.unlisted = FLAG_NAMES("cpu", "off-cpu", "min-wait", "binder", "freq", "user", "depth",
			       "buffer-kb"),
	.max_operands = ANY_NUMBER,
	.run = run_binder,
};
