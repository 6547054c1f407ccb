/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flat tables: shares of each CPU, and of each function, task or other group. */
#ifndef FPSTAT_VIEW_TABLES_H
#define FPSTAT_VIEW_TABLES_H

#include "profile/ranking.h"
#include "view/listing.h"

/* A line for all CPUs together, and one for each of the @limit busiest, in their own order. */
void list_cpus(struct listing *listing, const struct profile *profile, size_t limit);

/* The first @limit ranks of a ranking of @profile. */
void list_ranking(struct listing *listing, const struct profile *profile,
		  const struct ranking *ranking, size_t limit);

/* Whether the source can tell masked time at all. If not, views leave its column out. */
static inline bool knows_masking(const struct profile *profile)
{
	return profile->totals.masked ||
	       (profile->origin->features & ORIGIN_LATENESS && !profile->options.off_cpu);
}

#endif
