/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the module's records, which must come in order of time, into events. It may be slow. */
#ifndef FPSTAT_SOURCE_LIVE_NAMING_H
#define FPSTAT_SOURCE_LIVE_NAMING_H

#include "event/event.h"
#include "source/live/names.h"
#include "source/live/user/spaces.h"

/*
 * Owns @names. @spaces is NULL without user stacks, and must outlive it. Waits that are shorter than
 * @min_wait_ns are left out.
 */
struct naming *naming_create(struct names *names, struct spaces *spaces, u32 nr_cpus,
			     u64 min_wait_ns);
void naming_destroy(struct naming *naming);

/* Whether tasks get LABEL_CAUSE from now on. It needs JOB records. */
void naming_want_causes(struct naming *naming, bool wanted);

int naming_put(struct naming *naming, const void *records, size_t size, struct sink *sink);
/* All records from before @now_ns have been put. With @is_last, there will be no others. */
int naming_end_batch(struct naming *naming, u64 now_ns, bool is_last, struct sink *sink);
/* Once, before the first record. If they are wanted @alone, ticks serve only to explain them. */
void naming_want_delays(struct naming *naming, bool alone);

/* For a low rate: it remembers fewer stacks. */
void naming_be_frugal(struct naming *naming);

#endif
