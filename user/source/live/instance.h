/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A private tracefs instance on the samples' clock, read as one stream in the order of time. */
#ifndef FPSTAT_SOURCE_LIVE_INSTANCE_H
#define FPSTAT_SOURCE_LIVE_INSTANCE_H

#include <event-parse.h>

#include "base/memory.h"

struct instance_record {
	const u8 *data; /* holds until the next read; NULL for a gap */
	u64 time_ns;
	u16 cpu;
	/* For a gap, which starts here: */
	u64 lost; /* 0 if unknown */
	u64 gap_end_ns;
};

/* Also removes the instances of runs that were killed. */
struct instance *instance_create(void);
void instance_destroy(struct instance *instance);
DEFINE_SCOPED(struct instance *, instance_destroy)

bool instance_has_event(const struct instance *instance, const char *system, const char *name);
/* Selects an event, and returns its format, which lasts as long as the instance. */
struct tep_event *instance_enable(struct instance *instance, const char *system, const char *name);
/* Starts all the selected events at one moment. */
int instance_start(struct instance *instance);

/*
 * Gives the next record before @until_ns. Returns 1, or 0 if there is none, or -1. It asks the
 * kernel about an empty buffer again only when @until_ns has passed the time at which it last did.
 */
int instance_read(struct instance *instance, u64 until_ns, struct instance_record *record);

#endif
