// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/calls.h"

#include "view/summary.h"
#include "view/tables.h"

struct tree_lister {
	struct listing *listing;
	const struct profile *profile;
	const struct tree *tree;
	const struct tree_style *style;
	bool inverted;
};

static bool is_folded(const struct tree_style *style, const struct tree_node *node)
{
	const void *key = subject_identity(&node->subject);
	const bool *folded = style->folded ? table_find(style->folded, &key, sizeof(key)) : NULL;

	return folded && *folded && node->child;
}

static bool is_shown(const struct tree_lister *lister, const struct tree_node *node)
{
	return node && tree_style_shows(lister->style, lister->tree, node);
}

static void add_node(const struct tree_lister *lister, const struct tree_node *node,
		     const char *margin, const char *fork)
{
	const struct profile *profile = lister->profile;
	struct listing *listing = lister->listing;
	u64 whole = profile->totals.weight;

	listing_add(listing, &node->subject);
	listing_printf(listing, "%6.2f%%", percent(node->total, whole));
	if (!lister->inverted)
		listing_printf(listing, " %6.2f%%", percent(node->self, whole));
	if (knows_masking(profile))
		listing_printf(listing, " %6.2f%%", percent(node->masked, whole));
	listing_printf(listing, " %12s  %s%s", format_weight(profile->unit, node->total).text,
		       margin, fork);
	listing_name(listing, &node->subject);
	if (is_folded(lister->style, node))
		listing_printf(listing, " ...");
}

/* Children come heaviest first, so the first that is too light ends them. */
static void add_children(const struct tree_lister *lister, const struct tree_node *parent,
			 const char *margin)
{
	bool forks = is_shown(lister, parent->child) && is_shown(lister, parent->child->sibling);

	for (const struct tree_node *node = parent->child; is_shown(lister, node);
	     node = node->sibling) {
		const char *rail = is_shown(lister, node->sibling) ? "| " : "  ";
		char *inner __free = forks ? xasprintf("%s%s", margin, rail) : NULL;

		add_node(lister, node, margin, forks ? "+ " : "");
		if (!is_folded(lister->style, node))
			add_children(lister, node, inner ?: margin);
	}
}

static void head_tree(struct listing *listing, const struct profile *profile,
		      const struct tree_options *options)
{
	listing_printf(listing, "%7s%s%s %12s  %s", "total", options->inverted ? "" : "    self",
		       knows_masking(profile) ? "  masked" : "", unit_heading(profile->unit),
		       options->inverted ? "callers" : "callees");
	if (options->focus.name) {
		listing_printf(listing, options->focus.function ? " of " : " in ");
		listing_name(listing, &options->focus);
	}
}

void list_tree(struct listing *listing, const struct profile *profile,
	       const struct tree_options *options, const struct tree_style *style)
{
	struct tree *tree __scoped(tree_destroy) = tree_create(profile, options);
	struct tree_lister lister = { listing, profile, tree, style, options->inverted };

	head_tree(listing, profile, options);
	add_children(&lister, &tree->root, "");
}

void list_stack(struct listing *listing, enum unit unit, struct chain chain)
{
	char *weight __free = describe_weight(unit, chain.weight);

	listing_printf(listing, "%s", weight);
	if (chain.root.name) {
		listing_printf(listing, ", %s ", group_name(chain.root.group));
		listing_name(listing, &chain.root);
	}
	for (struct subject link; (link = chain_pop(&chain)).function;) {
		listing_add(listing, &link);
		listing_printf(listing, "%10s", "");
		listing_name(listing, &link);
	}
}

void list_stacks(struct listing *listing, const struct profile *profile,
		 const struct chains *chains, size_t limit)
{
	for (size_t i = 0; i < min(limit, chains->list.count); i++) {
		const struct chain *chain = chains->list.items[i];

		listing_add(listing, NULL)->title = true;
		listing_printf(listing, "%6.2f%% ", percent(chain->weight, profile->totals.weight));
		list_stack(listing, profile->unit, *chain);
	}
	listing_add_rest(listing, chains->list.count, limit);
}
