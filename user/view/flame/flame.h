/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flame graphs: a still SVG, or one HTML page that needs no network. */
#ifndef FPSTAT_VIEW_FLAME_FLAME_H
#define FPSTAT_VIEW_FLAME_FLAME_H

#include "profile/comparison.h"
#include "profile/late.h"

#define FLAME_MIN_WIDTH 400
#define FLAME_MAX_WIDTH 100000

/* All but @profile may be zero. */
struct flame {
	const struct profile *profile;
	/*
	 * Makes the graph differential; @profile is its later side. A frame is as wide as the mean
	 * of its two shares, so stacks that vanished stay in sight, and its colour shows the change
	 * in its total share.
	 */
	const struct comparison *comparison;
	const struct breakdown *breakdown; /* of @profile. The page needs one of each side */
	const struct late *late;	   /* for the page */
	enum group root; /* as in tree_options; dropped if the profile has none of it */
	bool inverted;
	bool html; /* whatever the file is called */
	u32 width; /* of the SVG, in pixels */
	const char *title;
	/* private */
	u32 groups; /* a GROUP_BIT() for each that could be the root */
};

/* NULL unless it is differential. */
static inline const struct profile *flame_before(const struct flame *flame)
{
	return flame->comparison ? flame->comparison->sides[BEFORE]->profile : NULL;
}

/* Whether @path, NULL for standard output, would get the page. -1 if its name fits neither. */
int flame_is_page(const struct flame *flame, const char *path);
int flame_save(const struct flame *flame, const char *path);

#endif
