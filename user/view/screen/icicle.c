// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/screen/icicle.h"

#include <math.h>

#include "base/append.h"
#include "view/summary.h"

/* A copy of @node and its ancestors that outlives their tree. The root stands in for NULL. */
static struct tree_node *copy_way_to(const struct tree_node *node)
{
	struct tree_node *way = xcalloc(node ? node->depth + 1 : 1, sizeof(*way));

	for (struct tree_node *copy = way; node && node->parent; node = node->parent, copy++)
		*copy = (struct tree_node){
			.subject = node->subject,
			.parent = copy + 1,
			.depth = node->depth,
		};
	return way;
}

void icicle_update(struct icicle *icicle, const struct profile *profile,
		   const struct tree_options *options)
{
	struct tree_node *zoom __free = copy_way_to(icicle->zoom);
	struct tree_node *selected __free = copy_way_to(icicle->selected);

	/* First, since a tree is the largest thing that the screen holds. */
	icicle_clear(icicle);
	icicle->tree = tree_create(profile, options);
	tree_sort_by_name(icicle->tree);
	icicle->zoom = tree_nearest(icicle->tree, zoom);
	icicle->selected = tree_nearest(icicle->tree, selected);
	icicle->unit = profile->unit;
	icicle->whole = profile->totals.weight;
}

void icicle_clear(struct icicle *icicle)
{
	if (icicle->tree)
		tree_destroy(icicle->tree);
	free(icicle->boxes.items);
	*icicle = (struct icicle){};
}

static int column_at(const struct icicle *icicle, u64 weight)
{
	return lround((double)COLS * weight / icicle->zoom->total);
}

static void place_children(struct icicle *icicle, const struct tree_node *parent, u64 start)
{
	for (const struct tree_node *node = parent->child; node; node = node->sibling) {
		int left = column_at(icicle, start), right = column_at(icicle, start + node->total);

		if (right > left) {
			*vector_add(&icicle->boxes) = (struct box){ node, left, right - left };
			place_children(icicle, node, start);
		}
		start += node->total;
	}
}

/* The boxes of one row come out from left to right. */
static void lay_out(struct icicle *icicle)
{
	icicle->boxes.count = 0;
	for (const struct tree_node *node = icicle->zoom; node; node = node->parent)
		*vector_add(&icicle->boxes) = (struct box){ node, 0, COLS };
	if (icicle->zoom->total)
		place_children(icicle, icicle->zoom, 0);
}

static const struct box *box_of(const struct icicle *icicle, const struct tree_node *node)
{
	vector_for_each(box, &icicle->boxes)
		if (box->node == node)
			return box;
	return NULL;
}

/* Lays the graph out, and returns the selection's box. What has shrunk away yields to its parent. */
static const struct box *settle(struct icicle *icicle)
{
	const struct box *box;

	lay_out(icicle);
	while (!(box = box_of(icicle, icicle->selected)))
		icicle->selected = icicle->selected->parent;
	return box;
}

static const struct tree_node *widest_child(const struct icicle *icicle,
					    const struct tree_node *parent)
{
	const struct tree_node *widest = NULL;

	vector_for_each(box, &icicle->boxes)
		if (box->node->parent == parent && (!widest || box->node->total > widest->total))
			widest = box->node;
	return widest;
}

void icicle_move_down(struct icicle *icicle, long rows)
{
	const struct tree_node *next;

	settle(icicle);
	for (; rows < 0 && (next = icicle->selected->parent); rows++)
		icicle->selected = next;
	for (; rows > 0 && (next = widest_child(icicle, icicle->selected)); rows--)
		icicle->selected = next;
}

void icicle_move_sideways(struct icicle *icicle, int direction)
{
	const struct box *box = settle(icicle);
	long count = icicle->boxes.count;

	for (long at = box - icicle->boxes.items + direction; at >= 0 && at < count;
	     at += direction) {
		if (icicle->boxes.items[at].node->depth == box->node->depth) {
			icicle->selected = icicle->boxes.items[at].node;
			return;
		}
	}
}

void icicle_zoom_in(struct icicle *icicle)
{
	icicle->zoom = icicle->selected;
}

bool icicle_zoom_out(struct icicle *icicle)
{
	bool was_zoomed = icicle->zoom->parent;

	icicle->zoom = &icicle->tree->root;
	return was_zoomed;
}

/* The first match after the selection, or the last one before it, around the end. */
static const struct tree_node *next_match(const struct icicle *icicle, const struct search *search,
					  int direction)
{
	const struct tree_node *node = icicle->selected, *found = NULL;

	do {
		node = tree_next(node) ?: &icicle->tree->root;
		if (node != icicle->selected && search_matches(search, &node->subject))
			found = node;
	} while (node != icicle->selected && !(found && direction > 0));
	return found ?: search_matches(search, &node->subject) ? node : NULL;
}

bool icicle_find(struct icicle *icicle, const struct search *search, int direction)
{
	const struct tree_node *match = next_match(icicle, search, direction);

	if (!match)
		return false;
	icicle->selected = match;
	lay_out(icicle);
	if (!box_of(icicle, match))
		icicle->zoom = match;
	return true;
}

/* A stack that matches twice counts once. */
static u64 matched_weight(const struct tree *tree, const struct search *search)
{
	const struct tree_node *node = tree->root.child;
	u64 weight = 0;

	while (node) {
		bool matches = search_matches(search, &node->subject);

		weight += matches ? node->total : 0;
		node = matches ? tree_skip(node) : tree_next(node);
	}
	return weight;
}

static void draw_heading(const struct icicle *icicle, int row, const struct search *search)
{
	const struct tree_node *node = icicle->selected;
	const struct function *function = node->subject.function;
	char *weight __free = describe_weight(icicle->unit, node->total);
	char *text __free = NULL;

	if (*search->text)
		append(&text, "matched %.2f%% | ",
		       percent(matched_weight(icicle->tree, search), icicle->whole));
	append(&text, "%.2f%% %s: %s", percent(node->total, icicle->whole), weight,
	       node->subject.name);
	if (function && *function->module)
		append(&text, " [%s]", function->label);
	terminal_put(row, 0, COLS, STYLE_HEADING, text);
}

static enum style style_of(const struct icicle *icicle, const struct tree_node *node,
			   const struct search *search)
{
	const struct function *function = node->subject.function;

	if (node == icicle->selected)
		return STYLE_SELECTED;
	if (search_matches(search, &node->subject))
		return STYLE_MATCH;
	if (!function)
		return STYLE_FLAME_GROUP;
	if (function->kind == SYMBOL_MARKER)
		return STYLE_FLAME_MARKER;
	if (function->is_user)
		return STYLE_FLAME_USER + function->id % FLAME_USER_SHADES;
	return STYLE_FLAME + function->id % FLAME_SHADES;
}

void icicle_draw(struct icicle *icicle, struct area area, const struct search *search)
{
	int rows = area.height - 1, depth = settle(icicle)->node->depth, first_depth;

	if (rows < 1)
		return;
	/* Half the rows stay below the selection, so that its callees can be seen. */
	first_depth = max(depth - rows / 2, 0);
	draw_heading(icicle, area.top, search);
	vector_for_each(box, &icicle->boxes) {
		int row = (int)box->node->depth - first_depth;
		enum style style = style_of(icicle, box->node, search);
		char *name __free = NULL;

		if (row < 0 || row >= rows)
			continue;
		name = subject_brief(&box->node->subject);
		terminal_put(area.top + 1 + row, box->column, 1, style, "|");
		terminal_put(area.top + 1 + row, box->column + 1, box->columns - 1, style, name);
	}
}
