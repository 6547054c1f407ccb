/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs the scheduler's records, which must come in order of time, into EVENT_WAITs. */
#ifndef FPSTAT_SOURCE_LIVE_WAITS_H
#define FPSTAT_SOURCE_LIVE_WAITS_H

#include "source/live/stacks.h"

/* Start with the first two set, and the rest zero. */
struct waits {
	struct stacks *stacks;
	u64 min_ns; /* a task that is away for less is not reported */
	/* private */
	struct waiter *waiters;
	u64 next_sweep_ns;
};

/* @task is the one that leaves the CPU. */
int waits_switch(struct waits *waits, const struct fpsample_switch *record, const struct task *task,
		 struct sink *sink);
void waits_wakeup(struct waits *waits, const struct fpsample_wakeup *record);

/*
 * Reports the time so far of tasks that have waited a second, so that one that never wakes is seen
 * too. With @final, of all tasks.
 */
int waits_sweep(struct waits *waits, u64 now_ns, bool final, struct sink *sink);
/* Forgets every wait, as is right after records were lost, and frees the memory. */
void waits_forget(struct waits *waits);

#endif
