/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call trees and whole stacks as text. */
#ifndef FPSTAT_VIEW_CALLS_H
#define FPSTAT_VIEW_CALLS_H

#include "profile/tree.h"
#include "view/listing.h"

#define DEFAULT_MIN_PERCENT 0.5

struct tree_style {
	/* Of the tree's own total. Lighter branches are left out. */
	double min_percent;
	/* Keyed by subject_identity(), a bool that hides what lies below. May be NULL. */
	const struct table *folded;
};

static inline bool tree_style_shows(const struct tree_style *style, const struct tree *tree,
				    const struct tree_node *node)
{
	return 100.0 * node->total >= style->min_percent * tree->root.total;
}

/* A line for each node. Only a fork indents, so that a long chain of calls stays narrow. */
void list_tree(struct listing *listing, const struct profile *profile,
	       const struct tree_options *options, const struct tree_style *style);

/* The first @limit of @chains, which are of @profile. */
void list_stacks(struct listing *listing, const struct profile *profile,
		 const struct chains *chains, size_t limit);

/* Appends the weight and the root of @chain, and adds a line for each frame. */
void list_stack(struct listing *listing, enum unit unit, struct chain chain);

#endif
