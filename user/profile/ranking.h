/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's weight for each function, or for each member of another group. */
#ifndef FPSTAT_PROFILE_RANKING_H
#define FPSTAT_PROFILE_RANKING_H

#include "profile/group.h"

struct rank {
	struct subject subject;
	struct profile_totals self; /* as the innermost frame */
	u64 total;		    /* anywhere in the stack, where recursion counts once */
	u64 total_idle;		    /* the part of that which was idle */
	u64 self_squares, total_squares;
	/* private */
	const struct profile_entry *last_entry;
};

struct ranking {
	enum group group;
	VECTOR(struct rank *) ranks;
	/* private */
	struct table table;
};

/* Only functions and modules have a total other than their self weight. */
static inline bool group_nests(enum group group)
{
	return group == GROUP_FUNCTION || group == GROUP_MODULE;
}

/* Of the entries that @focus covers, by falling self weight. */
struct ranking *ranking_create(const struct profile *profile, struct subject focus,
			       enum group group);
void ranking_destroy(struct ranking *ranking);
DEFINE_SCOPED(struct ranking *, ranking_destroy)

void ranking_sort_by_total(struct ranking *ranking);

/* A subject that was never seen has a rank of all zeroes. */
const struct rank *ranking_find(const struct ranking *ranking, const struct subject *subject);

#endif
