// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/report.h"

#include "base/error.h"
#include "view/tables.h"
#include "view/json.h"
#include "view/summary.h"

/* The overview is meant to be pasted into a bug report. */
#define OVERVIEW_CPUS 16
#define OVERVIEW_GROUPS 10
#define OVERVIEW_FUNCTIONS 20
#define OVERVIEW_STACKS 3

#define STACKS_LIMIT 20
#define TREES_LIMIT 10

struct report_trees {
	VECTOR(struct tree_options) options;
};

static struct ranking *report_ranking(const struct report *report, const struct profile *profile,
				      enum group group)
{
	struct ranking *ranking = ranking_create(profile, subject_all, group);

	if (report->by_total)
		ranking_sort_by_total(ranking);
	return ranking;
}

/* Those that a report of callers or callees holds. The caller frees options.items. */
static struct report_trees report_trees(const struct report *report, const struct profile *profile)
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
		chains_create(profile, subject_all, report->group);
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
		print_stacks(out, report, profile, report->limit ?: STACKS_LIMIT);
		break;
	case REPORT_CALLERS:
	case REPORT_CALLEES:
		print_trees(out, report, profile);
		break;
	}
}

static void add_ranking(struct json_object *root, const struct report *report,
			const struct profile *profile, enum group group)
{
	struct ranking *ranking __scoped(ranking_destroy) = report_ranking(report, profile, group);
	char *key __free = xasprintf("by_%s", group_name(group));
	struct json_object *rows = json_add_array(root, key);

	for (size_t i = 0; i < min(ranking->ranks.count, report->limit ?: SIZE_MAX); i++) {
		const struct rank *rank = ranking->ranks.items[i];
		struct json_object *row = json_append_object(rows);

		json_add_subject(row, &rank->subject);
		if (group_nests(group)) {
			json_add_count(row, "self", rank->self.weight);
			json_add_count(row, "total", rank->total);
			json_add_count(row, "masked", rank->self.masked);
		} else {
			summary_add_totals(row, &rank->self);
		}
	}
}

static void add_stacks(struct json_object *root, const struct report *report,
		       const struct profile *profile)
{
	struct chains *chains __scoped(chains_destroy) =
		chains_create(profile, subject_all, report->group);
	struct json_object *stacks = json_add_array(root, "stacks");

	for (size_t i = 0; i < min(chains->list.count, report->limit ?: STACKS_LIMIT); i++) {
		struct json_object *stack = json_append_object(stacks);

		json_add_count(stack, "weight", chains->list.items[i]->weight);
		json_add_stack(stack, *chains->list.items[i]);
	}
	json_add_count(root, "distinct_stacks", chains->list.count);
}

/* A list with depths, since JSON readers refuse nesting as deep as a stack can be. */
static void add_tree(struct json_object *nodes, const struct report *report,
		     const struct profile *profile, const struct tree_options *options)
{
	struct tree *tree __scoped(tree_destroy) = tree_create(profile, options);

	for (const struct tree_node *node = tree->root.child; node; node = tree_next(node)) {
		struct json_object *row;

		if (!tree_style_shows(&report->style, tree, node))
			continue;
		row = json_append_object(nodes);
		json_add_count(row, "depth", node->depth - 1);
		json_add_subject(row, &node->subject);
		if (!options->inverted)
			json_add_count(row, "self", node->self);
		json_add_count(row, "total", node->total);
		json_add_count(row, "masked", node->masked);
	}
}

static void add_trees(struct json_object *root, const struct report *report,
		      const struct profile *profile)
{
	struct report_trees trees = report_trees(report, profile);
	struct json_object *nodes =
		json_add_array(root, report->kind == REPORT_CALLERS ? "callers" : "callees");

	vector_for_each(options, &trees.options)
		add_tree(nodes, report, profile, options);
	free(trees.options.items);
}

void report_print_json(FILE *out, const struct report *report, const struct profile *profile)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	bool overview = report->kind == REPORT_OVERVIEW;

	summary_add_json(root, profile);
	if (overview || report->kind == REPORT_FLAT)
		add_ranking(root, report, profile, report->group);
	if (overview && report->group != GROUP_FUNCTION)
		add_ranking(root, report, profile, GROUP_FUNCTION);
	if (overview || report->kind == REPORT_STACKS)
		add_stacks(root, report, profile);
	if (report->kind == REPORT_CALLERS || report->kind == REPORT_CALLEES)
		add_trees(root, report, profile);
	json_print(out, root);
}
