// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/report.h"

#include "base/error.h"
#include "view/tables.h"

/* The overview is meant to be pasted into a bug report. */
#define OVERVIEW_CPUS 16
#define OVERVIEW_GROUPS 10
#define OVERVIEW_FUNCTIONS 20
#define OVERVIEW_STACKS 3

#define TREES_LIMIT 10

struct ranking *report_ranking(const struct report *report, const struct profile *profile,
			       enum group group)
{
	struct ranking *ranking = ranking_create(profile, SUBJECT_ALL, group);

	if (report->by_total)
		ranking_sort_by_total(ranking);
	return ranking;
}

struct report_trees report_trees(const struct report *report, const struct profile *profile)
{
	struct ranking *functions __scoped(ranking_destroy) = NULL;
	struct report_trees trees = {};
	struct tree_options options = {
		.inverted = report->kind == REPORT_CALLERS,
		.root = report->group,
		.min_percent = report->style.min_percent,
	};

	if (!report->function) {
		*vector_add(&trees.options) = options;
		return trees;
	}
	functions = report_ranking(report, profile, GROUP_FUNCTION);
	vector_for_each(rank, &functions->ranks) {
		options.focus = (*rank)->subject;
		if (subject_matches(&options.focus, report->function) &&
		    trees.options.count < (report->limit ?: TREES_LIMIT))
			*vector_add(&trees.options) = options;
	}
	return trees;
}

int report_check(const struct report *report, const struct profile *profile)
{
	struct report_trees trees = report_trees(report, profile);

	free(trees.options.items);
	if (trees.options.count)
		return 0;
	return fail("no stack holds a function '%s'; 'fpstat report --flat' lists them",
		    report->function);
}

static void print_ranking(FILE *out, const struct report *report, const struct profile *profile,
			  enum group group, size_t usual_limit)
{
	struct ranking *ranking __scoped(ranking_destroy) = report_ranking(report, profile, group);
	struct listing listing = {};

	list_ranking(&listing, profile, ranking, report->limit ?: usual_limit);
	listing_flush(&listing, out);
}

/* Time in user code has no frames to show, and the tables above have told it. */
static void drop_bare_user_stacks(struct chains *chains)
{
	const struct function *user = symbol_for_marker(MARKER_USER)->function;
	size_t kept = 0;

	vector_for_each(chain, &chains->list)
		if ((*chain)->marker || (*chain)->path->function != user)
			chains->list.items[kept++] = *chain;
	chains->list.count = kept;
}

static void print_stacks(FILE *out, const struct report *report, const struct profile *profile,
			 size_t limit)
{
	struct chains *chains __scoped(chains_destroy) =
		chains_create(profile, SUBJECT_ALL, report->group);
	struct listing listing = {};

	if (report->kind == REPORT_OVERVIEW)
		drop_bare_user_stacks(chains);
	listing_printf(&listing, "hottest stacks, innermost frame first");
	list_stacks(&listing, profile, chains, limit);
	listing_flush(&listing, out);
}

static void print_trees(FILE *out, const struct report *report, const struct profile *profile)
{
	struct report_trees trees = report_trees(report, profile);
	struct listing listing = {};

	vector_for_each(options, &trees.options) {
		list_tree(&listing, profile, options, &report->style);
		listing_flush(&listing, out);
	}
	free(trees.options.items);
}

static void print_overview(FILE *out, const struct report *report, const struct profile *profile)
{
	struct listing cpus = {};

	list_cpus(&cpus, profile, max(report->limit, (size_t)OVERVIEW_CPUS));
	listing_flush(&cpus, out);
	if (report->group != GROUP_FUNCTION)
		print_ranking(out, report, profile, report->group, OVERVIEW_GROUPS);
	print_ranking(out, report, profile, GROUP_FUNCTION, OVERVIEW_FUNCTIONS);
	print_stacks(out, report, profile, OVERVIEW_STACKS);
}

void report_print(FILE *out, const struct report *report, const struct profile *profile)
{
	switch (report->kind) {
	case REPORT_OVERVIEW:
		print_overview(out, report, profile);
		break;
	case REPORT_FLAT:
		print_ranking(out, report, profile, report->group, SIZE_MAX);
		break;
	case REPORT_STACKS:
		print_stacks(out, report, profile, report->limit ?: REPORT_STACKS_LIMIT);
		break;
	case REPORT_CALLERS:
	case REPORT_CALLEES:
		print_trees(out, report, profile);
		break;
	}
}
