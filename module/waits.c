// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler fires both tracepoints with interrupts off, so they can share the tick's ring. */
#include "waits.h"

#include <trace/events/sched.h>

#include "tasks.h"
#include "user.h"

enum fpsample_wait fpsample_wait_of(bool preempted, unsigned int state)
{
	/* A pending signal can undo a sleep after @state was read. */
	if (preempted || task_is_running(current))
		return FPSAMPLE_WAIT_RUNNABLE;
	if (state & TASK_DEAD)
		return FPSAMPLE_WAIT_DEAD;
	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD))
		return FPSAMPLE_WAIT_UNINTERRUPTIBLE;
	return FPSAMPLE_WAIT_SLEEPING;
}

static void on_switch(void *data, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct fpsample_writer *writer = fpsample_this_writer(data);
	u64 now_ns = ktime_get_ns();
	struct fpsample_switch *out;
	void *end;

	out = fpsample_task_reserve_event(writer, writer->record_size, now_ns);
	if (!out)
		return;
	out->next_tid = next->pid;
	out->prev_tid = prev->pid;
	out->wait = fpsample_wait_of(preempted, prev_state);
	out->flags = 0;
	out->stack = (struct fpsample_stack){ .offset = sizeof(*out) };

	if (prev->pid && out->wait != FPSAMPLE_WAIT_DEAD) {
		const struct fpsample_unwind_regs caller = fpsample_caller_regs();

		fpsample_capture_stack(&out->stack, (u64 *)(out + 1), writer->depth, &caller);
	}
	end = (u64 *)(out + 1) + out->stack.words;
	if (fpsample_wants_user(writer) && out->stack.words) {
		out->flags = FPSAMPLE_SWITCH_USER;
		end = fpsample_capture_user(end, writer);
	}
	fpsample_channel_commit(writer->channel, &out->record, FPSAMPLE_RECORD_SWITCH,
				end - (void *)out, now_ns);
}

static void on_wakeup(void *data, struct task_struct *task)
{
	struct fpsample_channel *channel = fpsample_this_writer(data)->channel;
	struct fpsample_wakeup *out;
	u64 now_ns;

	/* A task that has not left the CPU is not waiting, and may wake itself unmasked. */
	if (task == current)
		return;
	now_ns = ktime_get_ns();
	out = fpsample_channel_reserve_event(channel, sizeof(*out), now_ns);
	if (!out)
		return;
	out->tid = task->pid;
	out->reserved = 0;
	fpsample_channel_commit(channel, &out->record, FPSAMPLE_RECORD_WAKEUP, sizeof(*out),
				now_ns);
}

const struct fpsample_probe fpsample_wait_probes[] = {
	FPSAMPLE_PROBE(sched_wakeup, on_wakeup),
	FPSAMPLE_PROBE(sched_switch, on_switch),
	{},
};
