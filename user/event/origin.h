/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source knows about its events as a whole. */
#ifndef FPSTAT_EVENT_ORIGIN_H
#define FPSTAT_EVENT_ORIGIN_H

#include "base/types.h"

enum unit {
	UNIT_SAMPLES,
	UNIT_INSTRUCTIONS,
	UNIT_NANOSECONDS,
	UNIT_EVENTS, /* of perf, such as cycles; never stored */
};

static const struct {
	const char *name;
	const char *perf_event; /* by these, the importer knows that the period is a weight */
	const char *counter;	/* in Perfetto */
	const char *pprof_type, *pprof_unit;
} unit_names[] = {
	[UNIT_SAMPLES] = { "samples", "fpstat-samples", "samples", "samples", "count" },
	[UNIT_INSTRUCTIONS] = { "instructions", "fpstat-instructions", "instructions",
				"instructions", "count" },
	[UNIT_NANOSECONDS] = { "nanoseconds", "fpstat-wait-ns", "wait-ns", "wait", "nanoseconds" },
	[UNIT_EVENTS] = { "events", "fpstat-events", "events", "events", "count" },
};

/* Recordings store these values. */
enum origin_features {
	ORIGIN_TIMES = 1 << 0,
	ORIGIN_LATENESS = 1 << 1, /* samples have late_ns, missed and flags */
	ORIGIN_IRQS = 1 << 2,
	ORIGIN_WAITS = 1 << 3,
	ORIGIN_BINDER = 1 << 4,
	ORIGIN_USER = 1 << 5, /* stacks go on into user code */
	ORIGIN_DELAYS = 1 << 6,
	ORIGIN_JUDGED = 1 << 7,	      /* the lateness stage has already seen the samples */
	ORIGIN_SYNCHRONISED = 1 << 8, /* the calendar was kept by NTP or its like */
};

/* Strings are interned, or NULL if unknown. Numbers are 0 if unknown. */
struct origin {
	const char *name; /* of the file; NULL while live */
	enum unit unit;	  /* of a sample's weight */
	u32 features;
	u32 labels; /* a LABEL_BIT() for each that its tasks can have */
	u32 hz;
	u32 depth;
	u64 period;	   /* how many of perf's events a sample stands for, or the most ns */
	bool sums_periods; /* a weight is the sum of many samples' periods */
	u64 min_wait_ns;
	u64 start_ns;	   /* on the events' clock */
	u64 start_unix_ns; /* the same moment by the calendar */
	const char *kernel_release;
	const char *kernel_version;
	const char *machine; /* the board's model */
	const char *host;
	const char *boot_id;
	u64 boot_unix_ns; /* changes within a boot only when the calendar is set */

	/* Of a file that an agent wrote: */
	u64 history; /* tells its folder from all others */
	u64 number;  /* in that, from 1 */

	bool is_dated; /* the events' clock is the calendar itself; never stored */
};

/* What to add to an event's time, with wrapping, for Unix nanoseconds. */
static inline u64 origin_calendar_offset(const struct origin *origin)
{
	return origin->start_unix_ns - origin->start_ns;
}

#endif
