/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the task of a record, with its labels, in a mirror of the module's slots. */
#ifndef FPSTAT_SOURCE_LIVE_THREADS_H
#define FPSTAT_SOURCE_LIVE_THREADS_H

#include "base/cache.h"
#include "event/event.h"
#include "source/live/processes.h"

struct thread {
	struct task task;
	u32 host_pid, host_tid; /* 0 for one that is not described */
	u32 flags;		/* FPSAMPLE_PROCESS_* */
	char name[sizeof(((struct fpsample_task *)NULL)->comm) + 1];
};

struct threads {
	struct processes processes;
	/* private */
	u32 nr_cpus;
	struct thread *slots;
	CACHE(struct fpsample_task, struct thread, 8) undescribed;
};

/* @threads starts as all zeroes. */
void threads_init(struct threads *threads, u32 nr_cpus);
void threads_deinit(struct threads *threads);

void threads_describe(struct threads *threads, const struct fpsample_description *record);

/* For idle tasks, and all those of an older module. They have no labels. */
const struct thread *threads_find_undescribed(struct threads *threads,
					      const struct fpsample_task *raw);

static inline struct thread *threads_slot(const struct threads *threads, u32 cpu, u32 tid)
{
	return &threads->slots[cpu * FPSAMPLE_TASK_SLOTS + tid % FPSAMPLE_TASK_SLOTS];
}

/* The result holds until the next call. */
static inline const struct thread *threads_find(struct threads *threads, u32 cpu,
						const struct fpsample_task *raw)
{
	const struct thread *thread = threads_slot(threads, cpu, raw->tid);

	if (likely(thread->task.tid == (s32)raw->tid))
		return thread;
	return threads_find_undescribed(threads, raw);
}

#endif
