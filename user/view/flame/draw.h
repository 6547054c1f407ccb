/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the SVG and the page share. */
#ifndef FPSTAT_VIEW_FLAME_DRAW_H
#define FPSTAT_VIEW_FLAME_DRAW_H

#include <stdio.h>

#include "profile/group.h"

struct flame;

/* Colours are 0xRRGGBB, and all light enough for dark text. */
enum shade {
	SHADE_KERNEL,
	SHADE_MODULE,
	SHADE_USER,
	SHADE_MASKED,
	SHADE_HARDIRQ,
	SHADE_UNEXPLAINED,
	SHADE_CUT,
	SHADE_UNPLACED,
	SHADE_OTHER,
	/* Of a differential graph: */
	SHADE_GREW,
	SHADE_SAME,
	SHADE_SHRANK,
	SHADE_COUNT
};

struct legend {
	const char *label;
	u32 colour;
};

extern const struct legend shades[SHADE_COUNT];

enum shade shade_of(const struct subject *subject);
/* Its shade, varied by its name so that neighbours stand apart. */
u32 colour_of(const struct subject *subject);
/* @change runs from -1 to 1. */
u32 colour_of_change(double change);

/* The lines under the title: what was sampled, and what was lost. */
struct caption {
	char *lines[13];
	size_t count;
};

void flame_draw_svg(FILE *out, const struct flame *flame, const struct caption *caption);
int flame_draw_page(FILE *out, const struct flame *flame, const struct caption *caption);

#endif
