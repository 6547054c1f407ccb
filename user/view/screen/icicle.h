/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A flame graph in the terminal. It hangs from its root, like the lists around it. */
#ifndef FPSTAT_VIEW_SCREEN_ICICLE_H
#define FPSTAT_VIEW_SCREEN_ICICLE_H

#include "profile/tree.h"
#include "view/screen/search.h"
#include "view/screen/terminal.h"

/* A node that is at least one column wide. */
struct box {
	const struct tree_node *node;
	int column, columns;
};

/* All zeroes is an empty graph, which only icicle_update() and icicle_clear() take. */
struct icicle {
	struct tree *tree;
	const struct tree_node *zoom; /* fills the width */
	const struct tree_node *selected;
	VECTOR(struct box) boxes;
	enum unit unit;
	u64 whole;
};

/* The zoom and the selection stay on the same calls, or on the nearest that are left. */
void icicle_update(struct icicle *icicle, const struct profile *profile,
		   const struct tree_options *options);
void icicle_clear(struct icicle *icicle);

/* Down goes to the widest child. */
void icicle_move_down(struct icicle *icicle, long rows);
void icicle_move_sideways(struct icicle *icicle, int direction);
void icicle_zoom_in(struct icicle *icicle);
/* False if it showed the whole graph already. */
bool icicle_zoom_out(struct icicle *icicle);
/* Like panel_find(). */
bool icicle_find(struct icicle *icicle, const struct search *search, int direction);

void icicle_draw(struct icicle *icicle, struct area area, const struct search *search);

#endif
