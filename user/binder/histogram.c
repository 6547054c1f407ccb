// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/histogram.h"

#include <string.h>

#include "base/memory.h"

#define SIGNIFICANT_BITS 7
/* A run has thousands of histograms, so they grow by a few bins and not by doubling. */
#define BINS_PER_STEP 8

/* The values that agree in their significant bits. */
struct histogram_bin {
	u64 largest;
	u64 count;
};

/* The bits of @value that are below its significant ones. */
static u64 slack_of(u64 value)
{
	return value ? UINT64_MAX >> __builtin_clzll(value) >> SIGNIFICANT_BITS : 0;
}

static u32 first_at_least(const struct histogram *histogram, u64 value)
{
	u32 low = 0, high = histogram->nr_bins;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (histogram->bins[middle].largest < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert_bin(struct histogram *histogram, u32 at)
{
	struct histogram_bin *bins = histogram->bins;

	if (histogram->nr_bins % BINS_PER_STEP == 0)
		bins = xreallocarray(bins, histogram->nr_bins + BINS_PER_STEP, sizeof(*bins));
	memmove(&bins[at + 1], &bins[at], (histogram->nr_bins++ - at) * sizeof(*bins));
	bins[at] = (struct histogram_bin){};
	histogram->bins = bins;
}

void histogram_add(struct histogram *histogram, u64 value)
{
	u64 slack = slack_of(value);
	u32 at = first_at_least(histogram, value & ~slack);

	if (at == histogram->nr_bins || histogram->bins[at].largest > (value | slack))
		insert_bin(histogram, at);
	histogram->bins[at].largest = max(histogram->bins[at].largest, value);
	histogram->bins[at].count++;
	histogram->count++;
}

void histogram_clear(struct histogram *histogram)
{
	free(histogram->bins);
	*histogram = (struct histogram){};
}

u64 histogram_percentile(const struct histogram *histogram, u32 percentile)
{
	u64 rank = (histogram->count * percentile + 99) / 100, seen = 0;

	for (u32 i = 0; i < histogram->nr_bins; i++) {
		seen += histogram->bins[i].count;
		if (seen >= rank)
			return histogram->bins[i].largest;
	}
	return 0;
}
