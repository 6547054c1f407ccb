// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/report.h"

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"
#include "view/summary.h"

/* The flags that say which report is wanted. */
struct choice {
	bool flat, stacks, tree;
	const char *callers, *callees;
	enum group group; /* GROUP_COUNT unless given */
};

static int choose(struct report *report, const struct choice *choice)
{
	bool grouped = choice->group != GROUP_COUNT;

	if (choice->flat + choice->stacks + choice->tree + !!choice->callers + !!choice->callees >
	    1)
		return fail_usage(
			"choose one of --flat, --stacks, --tree, --callers and --callees");
	if (choice->callers)
		report->kind = REPORT_CALLERS;
	else if (choice->callees || choice->tree)
		report->kind = REPORT_CALLEES;
	else if (choice->stacks)
		report->kind = REPORT_STACKS;
	else if (choice->flat || grouped)
		report->kind = REPORT_FLAT;
	report->function = choice->callers ?: choice->callees;

	if (grouped)
		report->group = choice->group;
	else if (report->kind == REPORT_OVERVIEW || report->kind == REPORT_STACKS)
		report->group = GROUP_TASK;
	return 0;
}

static int write_report(const struct arguments *arguments, const struct report *report,
			const char *path, bool json)
{
	struct input *input __scoped(input_destroy) = input_create(arguments, 0);
	struct profile *profile __scoped(profile_destroy) = input ? input_profile(input) : NULL;
	struct output *output __scoped(output_destroy) = NULL;

	if (!profile || report_check(report, profile))
		return -1;
	output = output_create(path);
	if (!output)
		return -1;
	if (json) {
		report_print_json(output->file, report, profile);
	} else {
		summary_print(output->file, profile, "");
		report_print(output->file, report, profile);
	}
	return output_commit(output);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct report report = { .style.min_percent = DEFAULT_MIN_PERCENT };
	struct choice choice = { .group = GROUP_COUNT };
	struct arguments arguments;
	const char *path = NULL;
	bool json = false;
	const struct flag flags[] = {
		{ "flat", 0, NULL, "one table of every function", flag_bool, &choice.flat },
		GROUP_FLAG(&choice.group, ""),
		{ "stacks", 0, NULL, "the hottest whole stacks", flag_bool, &choice.stacks },
		{ "callers", 0, "FUNCTION", "who calls it", flag_string, &choice.callers },
		{ "callees", 0, "FUNCTION", "what it calls", flag_string, &choice.callees },
		{ "tree", 0, NULL, "the whole call tree", flag_bool, &choice.tree },
		BY_TOTAL_FLAG(&report.by_total),
		LIMIT_FLAG(&report.limit, "; they are rows, stacks or trees"),
		{ "min-percent", 0, "PERCENT", "leave out branches with less of their tree (0.5)",
		  flag_percent, &report.style.min_percent },
		JSON_FLAG(&json, ""),
		STANDARD_OUTPUT_FLAG(&path),
		{}
	};

	arguments_parse(&arguments, command, flags, argc, argv);
	if (choose(&report, &choice))
		return -1;
	arguments_need_group(&arguments, report.group);
	return write_report(&arguments, &report, path, json);
}

const struct command report_command = {
	.name = "report",
	.operands = "FILE...",
	.summary = "Print a profile as tables, call trees or stacks",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
