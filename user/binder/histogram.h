/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Percentiles of any number of durations, in bounded memory. All zeroes is an empty histogram. */
#ifndef FPSTAT_BINDER_HISTOGRAM_H
#define FPSTAT_BINDER_HISTOGRAM_H

#include "base/types.h"

struct histogram {
	struct histogram_bin *bins; /* only those in use, in order */
	u32 nr_bins;
	u64 count;
};

void histogram_add(struct histogram *histogram, u64 value);
void histogram_clear(struct histogram *histogram);

/*
 * By nearest rank. The result is a value that was added, at most 1/64 above the exact one; the
 * 100th percentile is exact. 0 if there are none.
 */
u64 histogram_percentile(const struct histogram *histogram, u32 percentile);

#endif
