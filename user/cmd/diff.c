// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/diff.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"
#include "view/flame/flame.h"
#include "view/summary.h"

#define EXIT_REGRESSION 3

struct request {
	struct arguments arguments;
	struct time_range before; /* if it has one of its own */
	struct comparison_options options;
	size_t limit;
	double fail_above; /* negative unless given */
	const char *output, *flame;
	bool json, has_page;
};

/* Of other tools' files, nothing says whether they follow user code. */
static bool lacks_user_stacks(const struct origin *origin)
{
	return (origin->features & (ORIGIN_LATENESS | ORIGIN_USER)) == ORIGIN_LATENESS;
}

/* @input must outlive the side. */
static struct side *read_side(struct input *input, const struct origin *other,
			      const struct request *request)
{
	struct side *side __scoped(side_destroy) =
		side_create(input->origin, &request->arguments.charge);

	if (request->has_page)
		side->breakdown = breakdown_create(side->profile, false);
	side->drops_user = input->origin->features & ORIGIN_USER && lacks_user_stacks(other);
	if (side->drops_user)
		notice("%s was recorded without --user, so the user frames of %s are left out",
		       other->name, input->origin->name);
	if (input_run(input, &side->sink))
		return NULL;
	if (!side->profile->totals.weight) {
		fail("found nothing to compare in %s; check the filters", input->origin->name);
		return NULL;
	}
	return take(side);
}

static int write_diff(const struct request *request, struct comparison *comparison)
{
	struct output *output __scoped(output_destroy) = output_create(request->output);
	struct diff_style style = { request->limit, fmax(request->fail_above, 0) };

	if (!output)
		return -1;
	if (request->json)
		diff_print_json(output->file, comparison, &style);
	else
		diff_print(output->file, comparison, &style);
	return output_commit(output);
}

static int verdict(const struct request *request, struct comparison *comparison)
{
	const struct subject_change *worst = NULL;
	size_t count = 0;

	for (enum when when = BEFORE; when <= AFTER; when++)
		if (!side_knows_samples(comparison->sides[when]))
			notice("cannot judge noise: the counts in %s look like sums of periods, not numbers of samples; give what one sample adds with --period",
			       comparison->sides[when]->profile->origin->name);
	comparison_sort(comparison, false);
	vector_for_each(change, &comparison->subjects) {
		if (request->fail_above >= 0 && change_is_regression(change, request->fail_above)) {
			worst = worst ?: change;
			count++;
		}
	}
	if (!worst)
		return EXIT_SUCCESS;
	notice("%zu regression%s above %g, first %s: self %+.2f, total %+.2f", count, plural(count),
	       request->fail_above, worst->subject.name, change_points(&worst->self),
	       change_points(&worst->total));
	return EXIT_REGRESSION;
}

static int compare_sides(const struct request *request, const struct side *before,
			 const struct side *after)
{
	struct comparison *comparison __scoped(comparison_destroy) = NULL;
	struct flame flame = {
		.profile = after->profile,
		.breakdown = after->breakdown,
		.root = request->options.group,
	};

	if (!units_compare(before->profile->unit, after->profile->unit))
		return fail("cannot compare %s with %s; make both files in the same way",
			    unit_heading(before->profile->unit),
			    unit_heading(after->profile->unit));
	flame.comparison = comparison = comparison_create(before, after, &request->options);
	if (request->options.only && !comparison->subjects.count)
		return fail("no %s in either file matches '%s'; check --only",
			    group_name(request->options.group), request->options.only);
	if (request->flame && flame_save(&flame, request->flame))
		return -1;
	if (write_diff(request, comparison))
		return -1;
	return verdict(request, comparison);
}

/* Each side has one operand, which may be the same. */
static int split_sides(const struct request *request, struct arguments sides[2])
{
	const struct arguments *arguments = &request->arguments;
	const struct time_range *before = &request->before;
	bool has_own_range = before->since || before->until;

	sides[BEFORE] = sides[AFTER] = *arguments;
	if (arguments->nr_operands < 2 && !has_own_range && !before->earlier_ns)
		return fail_usage(
			"diff needs BEFORE AFTER, or two ranges of one history, as in '--since 03:00 --until 04:00 --earlier 7d'");
	if (before->earlier_ns && (has_own_range || !arguments->range.since))
		return fail_usage(
			"--earlier needs --since, and takes the place of --before-since and --before-until");
	if (!arguments->nr_operands)
		return fail_usage("diff needs --since for the second range");
	sides[AFTER].operands += arguments->nr_operands - 1;
	sides[BEFORE].nr_operands = sides[AFTER].nr_operands = 1;
	if (!strcmp(*sides[BEFORE].operands, "-") && !strcmp(*sides[AFTER].operands, "-"))
		return fail_usage("only one of the two can be standard input");
	if (has_own_range) {
		sides[BEFORE].range.since = before->since;
		sides[BEFORE].range.until = before->until;
	}
	sides[BEFORE].range.earlier_ns = before->earlier_ns;
	return 0;
}

/* Where one side's rate changed, it weighs by time, and the other has to follow. */
static int match_units(struct input **input, struct arguments *arguments,
		       const struct origin *other)
{
	if (!(*input)->origin->hz || !other->is_dated || other->unit != UNIT_NANOSECONDS)
		return 0;
	input_destroy(*input);
	arguments->by_time = true;
	*input = input_create(arguments, 0);
	return *input ? 0 : -1;
}

static int compare_files(const struct request *request)
{
	struct arguments sides[2];
	struct input *first __scoped(input_destroy) = NULL, *second __scoped(input_destroy) = NULL;
	struct side *before __scoped(side_destroy) = NULL, *after __scoped(side_destroy) = NULL;

	if (split_sides(request, sides))
		return -1;
	first = input_create(&sides[BEFORE], 0);
	if (!first)
		return -1;
	second = input_create(&sides[AFTER], 0);
	if (!second || match_units(&first, &sides[BEFORE], second->origin) ||
	    match_units(&second, &sides[AFTER], first->origin))
		return -1;
	before = read_side(first, second->origin, request);
	if (!before)
		return -1;
	after = read_side(second, first->origin, request);
	return after ? compare_sides(request, before, after) : -1;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct flame any_flame;
	struct request request = { .fail_above = -1 };
	const struct flag flags[] = {
		GROUP_FLAG(&request.options.group, " (function)"),
		{ "only", 0, "PATTERN", "judge only these names, as shares of everything",
		  flag_string, &request.options.only },
		{ "absolute", 0, NULL, "both runs did the same job: compare time, not shares",
		  flag_bool, &request.options.absolute },
		{ "earlier", 0, "TIME", "BEFORE is the range of --since and --until, so long ago",
		  flag_duration, &request.before.earlier_ns },
		{ "before-since", 0, "WHEN", "BEFORE has a range of its own, which starts then",
		  flag_string, &request.before.since },
		{ "before-until", 0, "WHEN", "BEFORE has a range of its own, which ends then",
		  flag_string, &request.before.until },
		{ "fail-above", 0, "POINTS", "exit with 3 if a share grew by more, beyond noise",
		  flag_percent, &request.fail_above },
		{ "period", 0, "N", "one sample adds N to a count of folded stacks", flag_count,
		  &request.arguments.file.period },
		{ "flame", 0, "FILE", "also draw a differential flame graph, .svg or .html",
		  flag_string, &request.flame },
		LIMIT_FLAG(&request.limit, "; they are rows and stacks"),
		JSON_FLAG(&request.json, ""),
		STANDARD_OUTPUT_FLAG(&request.output),
		{}
	};
	int is_page;

	arguments_parse(&request.arguments, command, flags, argc, argv);
	arguments_need_group(&request.arguments, request.options.group);
	is_page = flame_is_page(&any_flame, request.flame);
	if (is_page < 0)
		return -1;
	request.has_page = is_page;
	if (is_page)
		arguments_keep_labels(&request.arguments);
	return compare_files(&request);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER | [DIR]",
	.summary = "Show what changed between two profiles, and what of that is noise",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.max_operands = 2,
	.run = run,
};
