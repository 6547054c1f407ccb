/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where ticks were held up: by code with interrupts off, by a handler, or by nothing seen. */
#ifndef FPSTAT_PROFILE_LATENCY_H
#define FPSTAT_PROFILE_LATENCY_H

#include "base/histogram.h"
#include "profile/surroundings.h"

enum tick_class {
	TICK_ORDINARY,
	TICK_IDLE, /* ordinary too, but with the exit from idle */
	TICK_MASKED,
	TICK_HARDIRQ,
	TICK_UNEXPLAINED,
	TICK_COUNT
};

/* Bucket 0 is under a microsecond, and each further one reaches twice as far. */
#define LATENCY_BUCKETS 24

static inline u64 latency_bucket_end_ns(size_t bucket)
{
	return NSEC_PER_USEC << bucket;
}

/* A function or a whole stack at which delays ended. */
struct delayer {
	const struct profile_key *key; /* of its longest delay */
	u64 weight;
	u64 ticks; /* that it held up, without those they missed */
	u64 max_ns;
	u64 max_at_ns;
};

struct delayers {
	VECTOR(struct delayer) list;
};

struct latency {
	struct sink sink;
	struct profile *profile;
	struct histogram lateness[TICK_COUNT];
	VECTOR(u64) max_ns; /* by CPU, of masked ticks and those in handlers */
	struct surroundings surroundings;
	/* private */
	struct table delayers; /* by profile key */
};

/* @origin must have ORIGIN_LATENESS, and outlive @latency. */
void latency_init(struct latency *latency, const struct origin *origin,
		  const struct charge_options *options);
void latency_deinit(struct latency *latency);

enum latency_order {
	LATENCY_BY_TIME,
	LATENCY_BY_LONGEST
};

/* Of a class from TICK_MASKED on, for each function or each stack. Free list.items. */
struct delayers latency_rank(const struct latency *latency, enum tick_class class,
			     bool whole_stacks, enum latency_order order);

/* Exact, since 1000 has seven significant bits. */
static inline u64 latency_ticks(const struct latency *latency, enum tick_class class, size_t bucket)
{
	return histogram_count(&latency->lateness[class],
			       bucket ? latency_bucket_end_ns(bucket - 1) : 0,
			       latency_bucket_end_ns(bucket));
}

/* The time that so many ticks stand for. */
static inline u64 latency_ns(const struct latency *latency, u64 weight)
{
	return weight * (NSEC_PER_SEC / latency->profile->origin->hz);
}

#endif
