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
};

/* Strings are interned, or NULL if unknown. Numbers are 0 if unknown. */
struct origin {
	const char *name; /* of the file; NULL while live */
	enum unit unit;	  /* of a sample's weight */
	u32 features;
	u32 labels; /* a LABEL_BIT() for each that its tasks can have */
	u32 hz;
	u32 depth;
	u64 period;	   /* how many of perf's events a sample stands for */
	bool sums_periods; /* a weight is the sum of many samples' periods */
	u64 min_wait_ns;
	u64 start_ns;	   /* on the events' clock */
	u64 start_unix_ns; /* the same moment by the calendar */
	const char *kernel_release;
	const char *kernel_version;
	const char *machine; /* the board's model */
};

#endif
