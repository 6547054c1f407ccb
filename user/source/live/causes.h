/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Joins JOB records, to tell who asked for what a thread is doing. A cause is passed on from job to
 * job, and so is always a process, an interrupt or a timer. What was not seen is MARKER_UNKNOWN.
 */
#ifndef FPSTAT_SOURCE_LIVE_CAUSES_H
#define FPSTAT_SOURCE_LIVE_CAUSES_H

#include "source/live/names.h"
#include "source/live/threads.h"

/* Work that is cancelled never begins, so past this many facts the oldest go. */
#define CAUSES_MAX_FACTS 8192

/* Start with @names set, and the rest zero. */
struct causes {
	struct names *names;
	/* private */
	struct fact *facts;
};

/* @thread is the record's. */
void causes_step(struct causes *causes, const struct thread *thread,
		 const struct fpsample_job *job);
/* Forgets every job, as is right after records were lost, and frees the memory. */
void causes_forget(struct causes *causes);

/* These return a reference, and never NULL. */
const struct value *causes_get(struct causes *causes, const struct thread *thread, u32 cpu,
			       bool in_softirq);
const struct value *causes_get_handler(struct causes *causes, const struct fpsample_irq *irq,
				       u64 callback, const char *ipi);

#endif
