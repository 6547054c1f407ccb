/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills a profile, and notes when each entry got its weight, in a bounded number of time slots. */
#ifndef FPSTAT_VIEW_FLAME_STRIP_H
#define FPSTAT_VIEW_FLAME_STRIP_H

#include "profile/profile.h"

#define STRIP_MAX_SLOTS 256

struct strip_key {
	const struct profile_entry *entry; /* NULL for lost ticks */
	u64 slot;			   /* from the source's start */
};

struct strip {
	struct sink sink;
	struct profile *profile;
	struct table cells; /* a u64 of weight for each strip_key */
	u64 slot_ns;	    /* doubles as needed. A trace's clock counts instructions */
	u64 first_slot, last_slot;
};

/* @profile must outlive the strip. */
struct strip *strip_create(struct profile *profile);
void strip_destroy(struct strip *strip);
DEFINE_SCOPED(struct strip *, strip_destroy)

#endif
