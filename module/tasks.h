/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes each task ahead of the records that name it, and tells of processes that come and go.
 * Interrupts must be off, which also keeps whatever RCU protects from being freed.
 */
#ifndef FPSAMPLE_TASKS_H
#define FPSAMPLE_TASKS_H

#include <linux/cgroup.h>
#include <linux/mm_types.h>

#include "capture.h"
#include "probes.h"
#include "writer.h"

/* How every record that names a task starts. */
struct fpsample_task_head {
	struct fpsample_record record;
	struct fpsample_task task;
};

/* Their data is the struct fpsample_writers. */
extern const struct fpsample_probe fpsample_task_probes[];

/* The slow part of fpsample_task_reserve(). @head is the room that it has reserved and filled in. */
void *fpsample_task_describe(struct fpsample_writer *writer, const struct fpsample_task_head *head,
			     u32 size, u64 now_ns);

#ifdef CONFIG_CGROUPS
static inline struct cgroup *fpsample_current_cgroup(void)
{
	return rcu_dereference_sched(current->cgroups)->dfl_cgrp;
}
#endif

static __always_inline struct fpsample_stamp fpsample_stamp_of(const struct fpsample_task *task)
{
	const struct mm_struct *mm = current->mm;
	struct fpsample_stamp stamp = {
		.start_ns = current->start_time,
		.tid_and_execs = current->self_exec_id << 32 | (u32)current->pid,
		/* Both are set late: the arguments in exec, and the flag once the worker runs. */
		.program = mm ? READ_ONCE(mm->arg_end) : current->flags & PF_WQ_WORKER,
#ifdef CONFIG_CGROUPS
		.cgroup_id = cgroup_id(fpsample_current_cgroup()),
#endif
	};

	memcpy(stamp.comm, task->comm, sizeof(stamp.comm));
	return stamp;
}

static __always_inline bool fpsample_is_described(const struct fpsample_writer *writer,
						  const struct fpsample_task *task)
{
	const struct fpsample_stamp *was = &writer->described[task->tid % FPSAMPLE_TASK_SLOTS];
	const struct fpsample_stamp is = fpsample_stamp_of(task);

	return was->start_ns == is.start_ns && was->tid_and_execs == is.tid_and_execs &&
	       was->program == is.program && was->cgroup_id == is.cgroup_id &&
	       was->comm[0] == is.comm[0] && was->comm[1] == is.comm[1];
}

/*
 * Returns room for a record of up to @size bytes, whose task is filled in and has been described.
 * The caller must count a loss if it is NULL.
 */
static __always_inline void *fpsample_task_reserve(struct fpsample_writer *writer, u32 size,
						   u64 now_ns)
{
	struct fpsample_task_head *head =
		fpsample_ring_reserve(&writer->channel->ring, size, now_ns);

	if (unlikely(!head))
		return NULL;
	fpsample_capture_task(&head->task, writer->pid_ns);
	if (!writer->described || !head->task.tid ||
	    likely(fpsample_is_described(writer, &head->task)))
		return head;
	return fpsample_task_describe(writer, head, size, now_ns);
}

/* For a record that stands for so many @ticks. Counts them as lost if there is no room. */
static __always_inline void *fpsample_task_reserve_ticks(struct fpsample_writer *writer, u32 size,
							 u32 ticks, u64 now_ns)
{
	struct fpsample_ring *ring = &writer->channel->ring;
	void *record = fpsample_task_reserve(writer, size, now_ns);

	if (unlikely(!record)) {
		fpsample_ring_count_loss(ring, &ring->loss.full, 1);
		fpsample_ring_count_loss(ring, &ring->loss.missed, ticks - 1);
	}
	return record;
}

/* The same for a record that is not a tick's. */
static inline void *fpsample_task_reserve_event(struct fpsample_writer *writer, u32 size,
						u64 now_ns)
{
	struct fpsample_ring *ring = &writer->channel->ring;
	void *record = fpsample_task_reserve(writer, size, now_ns);

	if (unlikely(!record))
		fpsample_ring_count_loss(ring, &ring->loss.events, 1);
	return record;
}

#endif
