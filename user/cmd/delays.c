// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/delays.h"

#include "base/error.h"
#include "cmd/input.h"

/* Owns @input, which may be NULL after a failure. */
static int read_input(struct input *taken, struct coverage *coverage, struct sink *sink)
{
	struct input *input __scoped(input_destroy) = taken;

	if (!input)
		return -1;
	if (!(input->origin->features & ORIGIN_DELAYS))
		return fail("%s holds no delays; make it with 'fpstat %s --why'",
			    input->origin->name, input->origin->history ? "agent" : "record");
	coverage_begin_source(coverage, input->origin);
	return input_run(input, sink);
}

/* An agent may have run without --why for part of the time. */
static bool is_passed_over(const struct parts *parts, const struct part *part)
{
	if (part->origin.features & ORIGIN_DELAYS || !strcmp(part->path, part->operand))
		return false;
	vector_for_each(other, &parts->chosen)
		if ((*other)->origin.features & ORIGIN_DELAYS)
			return true;
	return false;
}

static int read_files(const struct arguments *arguments, struct coverage *coverage,
		      struct sink *sink)
{
	struct parts *parts __scoped(parts_destroy) = parts_create(arguments, INPUT_RAW);
	size_t passed_over = 0;

	if (!parts || parts_choose(parts))
		return -1;
	coverage->lost_records += parts->unreadable;
	vector_for_each(part, &parts->chosen) {
		if (is_passed_over(parts, *part))
			passed_over++;
		else if (read_input(input_of_part(arguments, parts, *part), coverage, sink))
			return -1;
	}
	if (passed_over)
		notice("left out %zu of %zu files, which were made without --why", passed_over,
		       parts->chosen.count);
	return parts_check_found(parts);
}

struct output *delays_read(struct arguments *arguments, const char *path, struct coverage *coverage,
			   struct sink *sink)
{
	struct output *output __scoped(output_destroy) = NULL;

	if (arguments->charge.off_cpu || arguments->device.min_wait_ns || arguments->binder) {
		fail_usage(
			"--off-cpu, --min-wait and --binder are for samples; use them with 'record' and 'report'");
		return NULL;
	}
	arguments_need_delays(arguments, DELAYS_ALONE);
	for (int i = 0; i < arguments->nr_operands; i++)
		output_protect_path(arguments->operands[i], "an input");
	output = output_create(path);
	if (!output)
		return NULL;
	if (arguments->nr_operands)
		return read_files(arguments, coverage, sink) ? NULL : take(output);
	return read_input(input_create(arguments, INPUT_RAW), coverage, sink) ? NULL : take(output);
}
