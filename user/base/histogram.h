/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any number of durations, in bounded memory. All zeroes is an empty histogram. */
#ifndef FPSTAT_BASE_HISTOGRAM_H
#define FPSTAT_BASE_HISTOGRAM_H

#include "base/types.h"

struct histogram {
	struct {
		struct histogram_bin *items;
		u32 count;
	} bins; /* only those in use, in order */
	u64 count;
	u32 last; /* the bin of the last value, where the next often belongs too */
};

void histogram_add(struct histogram *histogram, u64 value);
void histogram_clear(struct histogram *histogram);

/*
 * By nearest rank. The result is a value that was added, at most 1/64 above the exact one; the
 * 100th percentile is exact. 0 if there are none.
 */
u64 histogram_per_mille(const struct histogram *histogram, u32 per_mille);

static inline u64 histogram_percentile(const struct histogram *histogram, u32 percentile)
{
	return histogram_per_mille(histogram, 10 * percentile);
}

/* How many values are from @low up to, but not, @high. Exact if each has at most 7 significant bits. */
u64 histogram_count(const struct histogram *histogram, u64 low, u64 high);

#endif
