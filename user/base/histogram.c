// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/histogram.h"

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
	return vector_partition(bin, &histogram->bins, bin->largest < value);
}

void histogram_add(struct histogram *histogram, u64 value)
{
	u64 slack = slack_of(value);
	u32 at = histogram->last, count = histogram->bins.count;
	struct histogram_bin *bins = histogram->bins.items;

	if (!count || (bins[at].largest | slack) != (value | slack))
		at = histogram->last = first_at_least(histogram, value & ~slack);
	if (at == count || bins[at].largest > (value | slack)) {
		if (count % BINS_PER_STEP == 0)
			bins = xreallocarray(bins, count + BINS_PER_STEP, sizeof(*bins));
		memmove(&bins[at + 1], &bins[at], (count - at) * sizeof(*bins));
		bins[at] = (struct histogram_bin){};
		histogram->bins.items = bins;
		histogram->bins.count++;
	}
	bins[at].largest = max(bins[at].largest, value);
	bins[at].count++;
	histogram->count++;
}

void histogram_clear(struct histogram *histogram)
{
	free(histogram->bins.items);
	*histogram = (struct histogram){};
}

u64 histogram_per_mille(const struct histogram *histogram, u32 per_mille)
{
	u64 rank = (histogram->count * per_mille + 999) / 1000, seen = 0;

	vector_for_each(bin, &histogram->bins) {
		seen += bin->count;
		if (seen >= rank)
			return bin->largest;
	}
	return 0;
}

u64 histogram_count(const struct histogram *histogram, u64 low, u64 high)
{
	u64 count = 0;

	for (u32 at = first_at_least(histogram, low); at < first_at_least(histogram, high); at++)
		count += histogram->bins.items[at].count;
	return count;
}
