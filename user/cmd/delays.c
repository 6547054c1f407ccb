// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/delays.h"

#include "base/error.h"
#include "cmd/input.h"

static int read_source(const struct arguments *arguments, const char *path,
		       struct coverage *coverage, struct sink *sink)
{
	struct input *input __scoped(input_destroy) = input_create(path, arguments, INPUT_RAW);

	if (!input)
		return -1;
	if (!(input->origin->features & ORIGIN_DELAYS))
		return fail("%s holds no delays; make it with 'fpstat record --why'", path);
	if (!path && !arguments->until.duration_ns && !arguments->until.command)
		notice("watching; press Ctrl-C for the result");
	coverage_begin_source(coverage, input->origin);
	return input_run(input, sink);
}

struct output *delays_read(struct arguments *arguments, const char *path, struct coverage *coverage,
			   struct sink *sink)
{
	struct output *output __scoped(output_destroy) = NULL;

	if (arguments->charge.off_cpu || arguments->binder) {
		fail_usage(
			"--off-cpu and --binder are for samples; use them with 'record' and 'report'");
		return NULL;
	}
	arguments_need_delays(arguments, DELAYS_ALONE);
	for (int i = 0; i < arguments->nr_operands; i++)
		output_protect_path(arguments->operands[i], "an input");
	output = output_create(path);
	for (int i = 0; output && i < max(arguments->nr_operands, 1); i++)
		if (read_source(arguments, arguments_operand(arguments, i), coverage, sink))
			return NULL;
	return take(output);
}
