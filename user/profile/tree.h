/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's stacks, merged from one end into a call tree. */
#ifndef FPSTAT_PROFILE_TREE_H
#define FPSTAT_PROFILE_TREE_H

#include "profile/chain.h"

/* All zeroes is every stack, from its outermost function inwards. */
struct tree_options {
	/* From the innermost frame outwards, so that a node's children are its callers. */
	bool inverted;
	/*
	 * Masked time and waits get their marker as their innermost frame. Not when inverted, where
	 * it would split a function's own time between two places.
	 */
	bool markers;
	enum group root; /* as for chain_of() */
	/*
	 * Only the stacks that this covers. If it is a function, they start there: at its outermost
	 * call, or at its innermost one when inverted, so that recursion counts once.
	 */
	struct subject focus;
	/* Branches under so much of the tree's total may be left out, which spares their memory. */
	double min_percent;
};

struct tree_node {
	struct subject subject; /* without a function for a group's name, and for the root, "all" */
	struct tree_node *parent;
	struct tree_node *child;   /* the first */
	struct tree_node *sibling; /* the next */
	u64 self;		   /* of the stacks that end here */
	u64 total;		   /* self, and the children's totals */
	u64 masked;		   /* the part of the total that had interrupts off */
	u32 depth;		   /* the root's is 0; at most STACK_MAX_DEPTH + 2 */
	u32 index;		   /* dense, below the tree's count; the root's is 0 */
};

struct tree {
	struct tree_node root;
	u32 count; /* of nodes, with the root */
	u32 depth; /* of the deepest node */
	/* private */
	struct table nodes;
};

/* Children come heaviest first. The tree does not refer to @profile afterwards. */
struct tree *tree_create(const struct profile *profile, const struct tree_options *options);
void tree_destroy(struct tree *tree);
DEFINE_SCOPED(struct tree *, tree_destroy)

/* Puts children in the order of their names, which keeps a flame graph still as weights change. */
void tree_sort_by_name(struct tree *tree);

/* The child of @parent that stands for @subject, which may come from another tree, or NULL. */
struct tree_node *tree_find(const struct tree *tree, const struct tree_node *parent,
			    const struct subject *subject);

/* The node that lies furthest along the way to @other, a node of another tree. */
const struct tree_node *tree_nearest(const struct tree *tree, const struct tree_node *other);

/* A walk in which parents come before their children. Both return NULL at the tree's end. */
struct tree_node *tree_next(const struct tree_node *node);
/* Like tree_next(), but leaves out what lies below @node. */
struct tree_node *tree_skip(const struct tree_node *node);

#endif
