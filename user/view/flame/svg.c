// SPDX-License-Identifier: GPL-2.0-or-later
/* A still picture without scripts, which wikis and bug trackers will show. */
#include <math.h>

#include "base/text.h"
#include "profile/tree.h"
#include "view/flame/draw.h"
#include "view/flame/flame.h"
#include "view/summary.h"

/* In pixels. */
#define MARGIN 16
#define ROW 17
#define LINE 17
#define TITLE 40
#define CHARACTER 6.7
#define NARROWEST 0.2

/* By enum when. A plain graph has only the second. */
#define SIDES 2

struct box {
	const struct tree_node *nodes[SIDES]; /* NULL where the stack is absent */
	double x;
};

struct graph {
	FILE *out;
	const struct flame *flame;
	const struct profile *profiles[SIDES];
	struct tree *trees[SIDES];
	VECTOR(struct box) boxes; /* parents first */
	double pixels_per_share, greatest_change;
	u32 rows, top;
	bool shades_used[SHADE_COUNT];
};

static const struct tree_node *node_of(const struct box *box)
{
	return box->nodes[AFTER] ?: box->nodes[BEFORE];
}

static u64 weight_of(const struct box *box, enum when side)
{
	return box->nodes[side] ? box->nodes[side]->total : 0;
}

static double share_of(const struct graph *graph, const struct box *box, enum when side)
{
	const struct comparison *comparison = graph->flame->comparison;

	if (comparison)
		return 100.0 * weight_of(box, side) / comparison_whole(comparison, side);
	return percent(weight_of(box, side), graph->flame->profile->totals.weight);
}

static double change_of(const struct graph *graph, const struct box *box)
{
	return share_of(graph, box, AFTER) - share_of(graph, box, BEFORE);
}

static double width_of(const struct graph *graph, const struct box *box)
{
	return (share_of(graph, box, BEFORE) + share_of(graph, box, AFTER)) *
	       graph->pixels_per_share;
}

static int by_name(const void *a, const void *b)
{
	return subject_compare(&node_of(a)->subject, &node_of(b)->subject);
}

/* Adds the children that @parent has on either side, each once. */
static void add_children(struct graph *graph, struct box parent)
{
	for (enum when side = BEFORE; side < SIDES; side++) {
		const struct tree_node *node =
			parent.nodes[side] ? parent.nodes[side]->child : NULL;

		for (; node; node = node->sibling) {
			struct box box = {};

			box.nodes[side] = node;
			if (parent.nodes[!side])
				box.nodes[!side] = tree_find(graph->trees[!side],
							     parent.nodes[!side], &node->subject);
			if (node == node_of(&box))
				*vector_add(&graph->boxes) = box;
		}
	}
}

static void lay_out_children(struct graph *graph, struct box parent)
{
	size_t first = graph->boxes.count, kept = first;
	double x = parent.x;

	add_children(graph, parent);
	qsort(graph->boxes.items + first, graph->boxes.count - first, sizeof(parent), by_name);
	for (size_t i = first; i < graph->boxes.count; i++) {
		struct box box = graph->boxes.items[i];

		box.x = x;
		x += width_of(graph, &box);
		if (width_of(graph, &box) >= NARROWEST)
			graph->boxes.items[kept++] = box;
	}
	graph->boxes.count = kept;
}

static void lay_out(struct graph *graph)
{
	struct box root = { .x = MARGIN };
	double share = 0;

	for (enum when side = BEFORE; side < SIDES; side++) {
		root.nodes[side] = graph->trees[side] ? &graph->trees[side]->root : NULL;
		share += share_of(graph, &root, side);
	}
	graph->pixels_per_share = (graph->flame->width - 2 * MARGIN) / (share ?: 1);
	*vector_add(&graph->boxes) = root;
	for (size_t i = 0; i < graph->boxes.count; i++) {
		struct box box = graph->boxes.items[i];

		graph->rows = node_of(&box)->depth + 1;
		graph->greatest_change = max(graph->greatest_change, fabs(change_of(graph, &box)));
		graph->shades_used[shade_of(&node_of(&box)->subject)] = true;
		lay_out_children(graph, box);
	}
}

static void print_escaped(FILE *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("&<>\"", text[i]))
			fprintf(out, "&#%d;", text[i]);
		else
			putc(text[i], out);
	}
}

static void print_text(FILE *out, const char *class, double x, u32 y, const char *text,
		       double width)
{
	int columns = width / CHARACTER, used;
	size_t length = text_fit(text, columns, &used);
	bool cut = text[length];

	if (cut && columns < 3)
		return;
	if (cut)
		length = text_fit(text, columns - 1, &used);
	fprintf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%u\">", class, x, y);
	print_escaped(out, text, length);
	fprintf(out, "%s</text>", cut ? "…" : "");
}

static void print_amount(const struct graph *graph, const struct box *box, enum when side)
{
	char *weight __free = describe_weight(graph->profiles[side]->unit, weight_of(box, side));

	fprintf(graph->out, "%s, %.2f%%", weight, share_of(graph, box, side));
}

static void print_tooltip(const struct graph *graph, const struct box *box)
{
	const struct tree_node *node = node_of(box);
	const struct subject *subject = &node->subject;
	FILE *out = graph->out;

	fputs("<title>", out);
	print_escaped(out, subject->name, strlen(subject->name));
	if (shade_of(subject) == SHADE_MODULE ||
	    (subject->function && text_starts_with(subject->function->label, PROGRAM_PREFIX))) {
		fputs(" [", out);
		print_escaped(out, subject->function->label, strlen(subject->function->label));
		fputs("]", out);
	}
	fputs(" (", out);
	if (graph->flame->comparison) {
		print_amount(graph, box, BEFORE);
		fputs(" → ", out);
	}
	print_amount(graph, box, AFTER);
	if (graph->flame->comparison)
		fprintf(out, "; %+.2f points", change_of(graph, box));
	else if (node->masked)
		fprintf(out, "; %.0f%% of it with interrupts off",
			percent(node->masked, node->total));
	fputs(")</title>", out);
}

static void print_box(const struct graph *graph, const struct box *box)
{
	const struct tree_node *node = node_of(box);
	u32 y = graph->top +
		ROW * (graph->flame->inverted ? node->depth : graph->rows - 1 - node->depth);
	char *name __free = subject_brief(&node->subject);
	double width = width_of(graph, box);
	u32 colour =
		graph->flame->comparison ?
			colour_of_change(change_of(graph, box) / (graph->greatest_change ?: 1)) :
			colour_of(&node->subject);

	fprintf(graph->out, "<g class=\"frame%s\">", box->nodes[AFTER] ? "" : " vanished");
	print_tooltip(graph, box);
	fprintf(graph->out,
		"<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		box->x, y, width > 2 ? width - 0.6 : width, ROW - 1, colour);
	print_text(graph->out, "name", box->x + 3, y + 12, name, width - 5);
	fputs("</g>\n", graph->out);
}

static void print_legend(const struct graph *graph, u32 y)
{
	double x = MARGIN;

	for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
		const char *label = shades[shade].label;

		if (!label ||
		    !(graph->flame->comparison ? shade >= SHADE_GREW : graph->shades_used[shade]))
			continue;
		fprintf(graph->out,
			"<rect x=\"%.1f\" y=\"%u\" width=\"10\" height=\"10\" rx=\"2\" fill=\"#%06x\"/>",
			x, y - 9, shades[shade].colour);
		print_text(graph->out, "note", x + 15, y, label, graph->flame->width);
		x += 30 + CHARACTER * strlen(label);
	}
	if (graph->flame->comparison)
		print_text(graph->out, "note", x, y, "dashed: vanished", graph->flame->width);
}

static void print_graph(struct graph *graph, const struct caption *caption)
{
	u32 width = graph->flame->width, height;
	FILE *out = graph->out;

	graph->top = TITLE + LINE * (caption->count + 1) + MARGIN;
	height = graph->top + ROW * graph->rows + MARGIN;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" viewBox=\"0 0 %u %u\">\n"
		"<style>\n"
		"text { font: 11px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1d232b }\n"
		".heading { font: 600 18px system-ui, sans-serif }\n"
		".note { fill: #566070 }\n"
		".vanished rect { stroke: #1f4f8f; stroke-width: 0.7; stroke-dasharray: 3 2 }\n"
		".frame:hover rect { stroke: #1d232b }\n"
		"</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height);
	print_text(out, "heading", MARGIN, TITLE - 10, graph->flame->title, width);
	for (size_t i = 0; i < caption->count; i++)
		print_text(out, "note", MARGIN, TITLE + 10 + LINE * i, caption->lines[i],
			   width - 2 * MARGIN);
	print_legend(graph, TITLE + 12 + LINE * caption->count);
	putc('\n', out);
	vector_for_each(box, &graph->boxes)
		print_box(graph, box);
	fputs("</svg>\n", out);
}

void flame_draw_svg(FILE *out, const struct flame *flame, const struct caption *caption)
{
	struct tree_options options = {
		.inverted = flame->inverted,
		.markers = true,
		.root = flame->root,
	};
	struct tree *before __scoped(tree_destroy) =
		flame->comparison ? tree_create(flame_before(flame), &options) : NULL;
	struct tree *after __scoped(tree_destroy) = tree_create(flame->profile, &options);
	struct graph graph = {
		.out = out,
		.flame = flame,
		.profiles = { flame_before(flame), flame->profile },
		.trees = { before, after },
	};

	lay_out(&graph);
	print_graph(&graph, caption);
	free(graph.boxes.items);
}
