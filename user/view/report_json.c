// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/json.h"
#include "view/report.h"
#include "view/summary.h"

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
		chains_create(profile, SUBJECT_ALL, report->group);
	struct json_object *stacks = json_add_array(root, "stacks");

	for (size_t i = 0; i < min(chains->list.count, report->limit ?: REPORT_STACKS_LIMIT); i++) {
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
