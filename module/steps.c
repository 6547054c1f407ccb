// SPDX-License-Identifier: GPL-2.0-only
#include "steps.h"

#include "user.h"

static const struct fpsample_probe *const probe_lists[] = {
	fpsample_sched_steps,
	fpsample_irq_steps,
	fpsample_lock_steps,
};

noinline void fpsample_step_lose(struct fpsample_writer *writer)
{
	fpsample_writer_lose(writer, &writer->channel->ring.loss.steps, &writer->is_losing_steps);
}

static void *words_of(struct fpsample_step *step)
{
	return (void *)step + step->stack.offset;
}

/* Returns the size of the record. */
static u16 finish_stack(struct fpsample_step *step, const struct fpsample_writer *writer,
			bool with_user)
{
	void *end = words_of(step) + step->stack.words * sizeof(u64);

	if (with_user && fpsample_wants_user(writer)) {
		step->flags |= FPSAMPLE_STEP_USER;
		end = fpsample_capture_user(end, writer);
	}
	return end - (void *)step;
}

u16 fpsample_step_add_caller(struct fpsample_step *step, const struct fpsample_writer *writer,
			     struct fpsample_unwind_regs caller)
{
	fpsample_capture_own_stack(&step->stack, words_of(step), writer->depth, &caller);
	return finish_stack(step, writer, in_task());
}

u16 fpsample_step_add_interrupted(struct fpsample_step *step, const struct fpsample_writer *writer,
				  const struct pt_regs *regs)
{
	if (!user_mode(regs))
		fpsample_capture_stack(&step->stack, words_of(step), writer->depth,
				       fpsample_regs_of(regs));
	return finish_stack(step, writer, true);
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
