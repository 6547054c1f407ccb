/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flame graphs: a still SVG, or one HTML page that needs no network. */
#ifndef FPSTAT_VIEW_FLAME_FLAME_H
#define FPSTAT_VIEW_FLAME_FLAME_H

#include "profile/tree.h"

#define FLAME_MIN_WIDTH 400
#define FLAME_MAX_WIDTH 100000

/* Fills a profile, and notes for the page when each entry got its weight. */
struct strip {
	struct sink sink;
	struct profile *profile;
	struct table cells; /* a u64 of weight for each entry and time slot */
	u64 slot_ns;	    /* doubles as needed. A trace's clock counts instructions */
	u64 first_slot, last_slot;
};

/* @profile must outlive the strip. */
void strip_init(struct strip *strip, struct profile *profile);
void strip_deinit(struct strip *strip);

/* All but @profile may be zero. */
struct flame {
	const struct profile *profile;
	/*
	 * Makes the graph differential. A frame is as wide as the mean of its two shares, so stacks
	 * that vanished stay in sight, and its colour shows the change in its total share.
	 */
	const struct profile *before;
	const struct strip *strip; /* of @profile, for the page */
	enum group root;	   /* as in tree_options; dropped if the profile has none of it */
	bool inverted;
	bool html; /* whatever the file is called */
	u32 width; /* of the SVG, in pixels */
	const char *title;
};

/* Whether @path, NULL for standard output, would get the page. -1 if its name fits neither. */
int flame_is_page(const struct flame *flame, const char *path);
int flame_save(const struct flame *flame, const char *path);

#endif
