/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a view of delays has read: which sources, for how long, and what they lack. */
#ifndef FPSTAT_PROFILE_COVERAGE_H
#define FPSTAT_PROFILE_COVERAGE_H

#include "event/delay.h"
#include "event/origin.h"

#define COVERAGE_MAX_MARKS 256

/* When an event was. */
struct occasion {
	const char *source; /* NULL if live */
	u64 time_ns;
	u64 since_ns; /* the source's start */
	u64 unix_ns;  /* 0 if unknown */
};

struct covered_mark {
	struct occasion when;
	const char *reason; /* interned */
};

/* A source, and the time up to which it has events. */
struct covered {
	struct origin origin;
	u64 end_ns;
};

/* All zeroes is an empty one. */
struct coverage {
	VECTOR(struct covered) sources;
	VECTOR(struct covered_mark) marks;
	u64 lost_records;
	u64 voided; /* delays */
};

void coverage_begin_source(struct coverage *coverage, const struct origin *origin);
/*
 * Takes note of any event. Returns whether it is a delay that has not been seen before: the files of
 * one flight recorder overlap.
 */
bool coverage_take_any(struct coverage *coverage, const struct event *event);

/* The same, and quick for the commonest. */
static inline bool coverage_take(struct coverage *coverage, const struct event *event)
{
	struct covered *only = coverage->sources.items;

	if (event->type != EVENT_DELAY || event->delay->flags & DELAY_VOID ||
	    coverage->sources.count > 1)
		return coverage_take_any(coverage, event);
	only->end_ns = max(only->end_ns, event->time_ns);
	return true;
}

/* For an event of the present source. */
struct occasion coverage_occasion(const struct coverage *coverage, u64 time_ns);
u64 coverage_duration_ns(const struct coverage *coverage);
void coverage_clear(struct coverage *coverage);

#endif
