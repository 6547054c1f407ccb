/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The weight at each instruction of the functions that go by one name. */
#ifndef FPSTAT_VIEW_ANNOTATE_HITS_H
#define FPSTAT_VIEW_ANNOTATE_HITS_H

#include "profile/profile.h"

struct hit {
	u64 self;
	u64 masked; /* the part of self that had interrupts off */
	u64 below;  /* in what was called from here, or interrupted it */
	/* private */
	u64 last_sample;
};

/* A function has one for each clone, and for each time that its module was loaded. */
struct body {
	const struct symbol *symbol;
	struct hit sum;	   /* a stack counts once, however deep it recurses */
	struct table hits; /* by u64 address */
	u64 last_address;
};

struct known_symbol {
	bool seen;
	struct body *body;
};

struct hits {
	struct sink sink;
	struct profile *profile; /* takes every event too, for the totals */
	const char *name;
	VECTOR(struct body *) bodies;
	struct table names; /* the name of the function that starts at each u64 address */
	/* private */
	VECTOR(struct known_symbol) symbols; /* by id */
	u64 nr_samples;
};

/* @profile and @name must outlive the result. */
struct hits *hits_create(struct profile *profile, const char *name);
void hits_destroy(struct hits *hits);
DEFINE_SCOPED(struct hits *, hits_destroy)

#endif
