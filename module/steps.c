// SPDX-License-Identifier: GPL-2.0-only
#include "steps.h"

#include "backoff.h"
#include "tasks.h"
#include "user.h"

static const struct fpsample_probe *const probe_lists[] = {
	fpsample_sched_steps,
	fpsample_irq_steps,
	fpsample_lock_steps,
};

static u16 state_flags(void)
{
	return (in_hardirq() ? FPSAMPLE_STEP_IN_HARDIRQ : 0) |
	       (in_serving_softirq() ? FPSAMPLE_STEP_IN_SOFTIRQ : 0) |
	       (need_resched() ? FPSAMPLE_STEP_RESCHED : 0);
}

/* Every step asks for the most room, so that a run of losses is not broken by the small ones. */
static struct fpsample_step *reserve(struct fpsample_draft *draft)
{
	if (fpsample_backoff_skips(FPSAMPLE_SHARE_STEPS))
		return NULL;
	/* ktime_get() would wait for good, should the clock's own update contend for a lock. */
	draft->now_ns = ktime_get_mono_fast_ns();
	return fpsample_task_reserve(draft->writer, draft->writer->record_size, draft->now_ns);
}

void *fpsample_step_begin(struct fpsample_draft *draft, const struct fpsample_writers *writers,
			  enum fpsample_step_kind kind, u32 size)
{
	struct fpsample_writer *writer;
	struct fpsample_step *step;

	/* An NMI could meet the ring's writer. */
	if (unlikely(in_nmi() || !READ_ONCE(writers->tells_steps)))
		return NULL;
	local_irq_save(draft->irq_flags);
	writer = fpsample_this_writer(writers);
	draft->writer = writer;
	step = reserve(draft);
	if (unlikely(!step)) {
		fpsample_writer_lose(writer, &writer->channel->ring.loss.steps,
				     &writer->is_losing_steps);
		local_irq_restore(draft->irq_flags);
		return NULL;
	}
	step->host_tid = current->pid;
	step->flags = state_flags();
	step->kind = kind;
	step->unmask_distance = 0;
	step->priority = fpsample_priority_of(current->prio);
	step->own_priority = fpsample_priority_of(current->normal_prio);
	step->stack = (struct fpsample_stack){ .offset = sizeof(*step) + size };
	draft->step = step;
	draft->end = (void *)(step + 1) + size;
	return step + 1;
}

static void add_user(struct fpsample_draft *draft)
{
	if (!fpsample_wants_user(draft->writer))
		return;
	draft->step->flags |= FPSAMPLE_STEP_USER;
	draft->end = fpsample_capture_user(draft->end, draft->writer);
}

void fpsample_step_add_caller(struct fpsample_draft *draft,
			      const struct fpsample_unwind_regs *caller)
{
	fpsample_capture_own_stack(&draft->step->stack, draft->end, draft->writer->depth, caller);
	draft->end += draft->step->stack.words * sizeof(u64);
	if (in_task())
		add_user(draft);
}

void fpsample_step_add_interrupted(struct fpsample_draft *draft, const struct pt_regs *regs)
{
	if (!user_mode(regs))
		fpsample_capture_stack(&draft->step->stack, draft->end, draft->writer->depth,
				       fpsample_regs_of(regs));
	draft->end += draft->step->stack.words * sizeof(u64);
	add_user(draft);
}

void fpsample_step_commit(struct fpsample_draft *draft)
{
	fpsample_channel_commit(draft->writer->channel, &draft->step->record, FPSAMPLE_RECORD_STEP,
				draft->end - (void *)draft->step, draft->now_ns);
	draft->writer->is_losing_steps = false;
	fpsample_backoff_count_step(draft->now_ns);
	local_irq_restore(draft->irq_flags);
}

static void detach_first(size_t count, struct fpsample_writers *writers)
{
	while (count--)
		fpsample_probes_detach(probe_lists[count], writers);
}

/* The probes are silent while only some are attached, so that nothing begins and never ends. */
int fpsample_steps_start(struct fpsample_writers *writers)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_lists); i++) {
		int err = fpsample_probes_attach(probe_lists[i], writers);

		if (err) {
			detach_first(i, writers);
			return err;
		}
	}
	WRITE_ONCE(writers->tells_steps, true);
	return 0;
}

void fpsample_steps_stop(struct fpsample_writers *writers)
{
	if (!writers->tells_steps)
		return;
	WRITE_ONCE(writers->tells_steps, false);
	detach_first(ARRAY_SIZE(probe_lists), writers);
}
