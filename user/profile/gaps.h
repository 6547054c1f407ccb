/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs whose functions keep no frame record, and so hide their callers. */
#ifndef FPSTAT_PROFILE_GAPS_H
#define FPSTAT_PROFILE_GAPS_H

#include "profile/profile.h"

struct gap {
	const char *module;
	u64 weight; /* of the stacks in which MARKER_GAP stands for a caller of its code */
	/* private */
	const struct profile_entry *last_entry;
};

struct gaps {
	VECTOR(struct gap) list;
};

/* Heaviest first. Free list.items. */
struct gaps gaps_rank(const struct profile *profile);

#endif
