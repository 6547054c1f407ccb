/* SPDX-License-Identifier: GPL-2.0-only */
/* STEP records: what a reader needs to tell why a thread ran late. The probes only report. */
#ifndef FPSAMPLE_STEPS_H
#define FPSAMPLE_STEPS_H

#include "backoff.h"
#include "tasks.h"

/* Both may sleep. Stopping what has not started does nothing. */
int fpsample_steps_start(struct fpsample_writers *writers);
void fpsample_steps_stop(struct fpsample_writers *writers);

/* The rest is for the probes, whose data is the struct fpsample_writers. */
extern const struct fpsample_probe fpsample_sched_steps[], fpsample_irq_steps[],
	fpsample_lock_steps[];

/*
 * A step that is being written. Interrupts are off from its beginning until it is committed. A
 * thread's wake-up passes six probes, so all that each has to do is inline.
 */
struct fpsample_draft {
	struct fpsample_writer *writer;
	struct fpsample_step *step;
	u16 size;
	u64 now_ns;
	unsigned long irq_flags;
};

void fpsample_step_lose(struct fpsample_writer *writer);
/* At most one of these two, which return the new size: the probe's own stack, or the interrupted. */
u16 fpsample_step_add_caller(struct fpsample_step *step, const struct fpsample_writer *writer,
			     struct fpsample_unwind_regs caller);
u16 fpsample_step_add_interrupted(struct fpsample_step *step, const struct fpsample_writer *writer,
				  const struct pt_regs *regs);

static inline s8 fpsample_priority_of(int kernel_prio)
{
	return MAX_RT_PRIO - 1 - kernel_prio;
}

/* Every step asks for the most room, so that a run of losses is not broken by the small ones. */
static __always_inline struct fpsample_step *fpsample_step_reserve(struct fpsample_draft *draft,
								   enum fpsample_step_kind kind)
{
	struct fpsample_writer *writer = draft->writer;
	struct fpsample_step *step;

	if (fpsample_backoff_skips(FPSAMPLE_SHARE_STEPS))
		return NULL;
	/* ktime_get() would wait for good, should the clock's own update contend for a lock. */
	draft->now_ns = ktime_get_mono_fast_ns();
	if (BIT(kind) & FPSAMPLE_DESCRIBED_STEPS)
		return fpsample_task_reserve(writer, writer->record_size, draft->now_ns);
	step = fpsample_ring_reserve(&writer->channel->ring, writer->record_size, draft->now_ns);
	if (step)
		fpsample_capture_task(&step->task, writer->pid_ns);
	return step;
}

/*
 * Fills in the struct fpsample_step, and returns the @size bytes that follow it. After NULL there is
 * nothing to commit.
 */
static __always_inline void *fpsample_step_begin(struct fpsample_draft *draft,
						 const struct fpsample_writers *writers,
						 enum fpsample_step_kind kind, u16 size)
{
	struct fpsample_step *step;

	/* An NMI could meet the ring's writer. */
	if (unlikely(in_nmi() || !READ_ONCE(writers->tells_steps)))
		return NULL;
	local_irq_save(draft->irq_flags);
	draft->writer = fpsample_this_writer(writers);
	step = fpsample_step_reserve(draft, kind);
	if (unlikely(!step)) {
		fpsample_step_lose(draft->writer);
		local_irq_restore(draft->irq_flags);
		return NULL;
	}
	draft->step = step;
	draft->size = sizeof(*step) + size;
	step->host_tid = current->pid;
	step->flags = (in_hardirq() ? FPSAMPLE_STEP_IN_HARDIRQ : 0) |
		      (in_serving_softirq() ? FPSAMPLE_STEP_IN_SOFTIRQ : 0) |
		      (need_resched() ? FPSAMPLE_STEP_RESCHED : 0);
	step->kind = kind;
	step->unmask_distance = 0;
	step->priority = fpsample_priority_of(current->prio);
	step->own_priority = fpsample_priority_of(current->normal_prio);
	step->stack = (struct fpsample_stack){ .offset = draft->size };
	return step + 1;
}

static __always_inline void fpsample_step_commit(struct fpsample_draft *draft)
{
	fpsample_channel_commit(draft->writer->channel, &draft->step->record, FPSAMPLE_RECORD_STEP,
				draft->size, draft->now_ns);
	draft->writer->is_losing_steps = false;
	fpsample_backoff_count_step(draft->now_ns);
	local_irq_restore(draft->irq_flags);
}

/* Commits it with the stack of the probe that this is inlined in. */
static __always_inline void fpsample_step_commit_with_stack(struct fpsample_draft *draft)
{
	draft->size = fpsample_step_add_caller(draft->step, draft->writer, fpsample_caller_regs());
	fpsample_step_commit(draft);
}

/* It follows no pointer of @task's, which may be a lock's holder that is long gone. */
static __always_inline void fpsample_step_describe(struct fpsample_step_peer *peer,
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
