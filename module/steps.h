/* SPDX-License-Identifier: GPL-2.0-only */
/* STEP records: what a reader needs to tell why a thread ran late. The probes only report. */
#ifndef FPSAMPLE_STEPS_H
#define FPSAMPLE_STEPS_H

#include "capture.h"
#include "probes.h"
#include "writer.h"

/* Both may sleep. Stopping what has not started does nothing. */
int fpsample_steps_start(struct fpsample_writers *writers);
void fpsample_steps_stop(struct fpsample_writers *writers);

/* The rest is for the probes, whose data is the struct fpsample_writers. */
extern const struct fpsample_probe fpsample_sched_steps[], fpsample_irq_steps[],
	fpsample_lock_steps[];

/* A step that is being written. Interrupts are off from its beginning until it is committed. */
struct fpsample_draft {
	struct fpsample_writer *writer;
	struct fpsample_step *step;
	void *end;
	u64 now_ns;
	unsigned long irq_flags;
};

/*
 * Fills in the struct fpsample_step, and returns the @size bytes that follow it. After NULL there is
 * nothing to commit.
 */
void *fpsample_step_begin(struct fpsample_draft *draft, const struct fpsample_writers *writers,
			  enum fpsample_step_kind kind, u32 size);
/* At most one of these two: the stack of the probe's @caller, or that of the interrupted code. */
void fpsample_step_add_caller(struct fpsample_draft *draft,
			      const struct fpsample_unwind_regs *caller);
void fpsample_step_add_interrupted(struct fpsample_draft *draft, const struct pt_regs *regs);
void fpsample_step_commit(struct fpsample_draft *draft);

static inline s8 fpsample_priority_of(int kernel_prio)
{
	return MAX_RT_PRIO - 1 - kernel_prio;
}

/* It follows no pointer of @task's, which may be a lock's holder that is long gone. */
static inline void fpsample_step_describe(struct fpsample_step_peer *peer,
					  const struct fpsample_draft *draft,
					  const struct task_struct *task)
{
	peer->task.pid = draft->writer->pid_ns ? FPSAMPLE_NO_PID : task->tgid;
	peer->task.tid = draft->writer->pid_ns ? FPSAMPLE_NO_PID : task->pid;
	memcpy(peer->task.comm, task->comm, sizeof(peer->task.comm));
	peer->host_tid = task->pid;
	peer->cpu = task_cpu(task);
	peer->priority = fpsample_priority_of(task->prio);
	peer->own_priority = fpsample_priority_of(task->normal_prio);
}

#endif
