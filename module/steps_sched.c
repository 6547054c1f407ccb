// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's steps: who is woken, who waits for which CPU, and who gets it. */
#include "steps.h"

#include <linux/futex.h>
#include <linux/sched/deadline.h>
#include <linux/sched/rt.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "waits.h"

/* The kernel's own names for these are not in every release's headers. */
#define NR_FUTEX 98
#define NR_FUTEX_32_BIT 240
#define NR_FUTEX_TIME64_32_BIT 422
#define NR_FUTEX_WAITV 449
#define NR_FUTEX_WAIT 455

/*
 * Stacks are most of what a switch costs. An ordinary task has them for so many switches in each
 * window, which is a thousand a second, and past that only where somebody is likely to need them.
 */
#define PACE_WINDOW_JIFFIES (HZ / 4)
#define PACE_SWITCHES 250

static struct fpsample_pace *pace_of(struct fpsample_writers *writers,
				     const struct task_struct *task)
{
	return &writers->paces[(u32)task->pid % FPSAMPLE_PACES];
}

static u16 this_window(void)
{
	return jiffies / PACE_WINDOW_JIFFIES;
}

static bool is_restless(const struct fpsample_pace *pace, const struct task_struct *task)
{
	return pace->switches == PACE_SWITCHES && pace->tid == task->pid &&
	       task->prio >= MAX_RT_PRIO;
}

/* Counts the current task's switch. Returns whether its step can do without a stack. */
static bool may_be_terse(struct fpsample_writers *writers, const struct task_struct *next,
			 bool is_blocked)
{
	struct fpsample_pace *pace = pace_of(writers, current);
	u16 window = this_window();
	bool is_terse;

	if (pace->tid != current->pid || pace->window != window)
		*pace = (struct fpsample_pace){ .tid = current->pid, .window = window };
	/* Unless the next task is restless too, this one may have kept it waiting. */
	is_terse = is_restless(pace, current) && !is_blocked &&
		   (!next->pid || is_restless(pace_of(writers, next), next));
	pace->switches = min(pace->switches + 1, PACE_SWITCHES);
	pace->was_terse = is_terse;
	return is_terse;
}

/* For a task that goes to sleep. A futex has no tracepoint, so this asks which call it is in. */
static u16 futex_flags(unsigned int state)
{
	const struct pt_regs *regs = task_pt_regs(current);
	int call = regs->syscallno, command = regs->regs[1] & FUTEX_CMD_MASK;

	if (!(state & TASK_INTERRUPTIBLE) || !user_mode(regs))
		return 0;
	if (call == NR_FUTEX_WAITV || call == NR_FUTEX_WAIT)
		return FPSAMPLE_STEP_FUTEX;
	if (compat_user_mode(regs) ? call != NR_FUTEX_32_BIT && call != NR_FUTEX_TIME64_32_BIT :
				     call != NR_FUTEX)
		return 0;
	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return FPSAMPLE_STEP_FUTEX | FPSAMPLE_STEP_PI_FUTEX;
	return FPSAMPLE_STEP_FUTEX;
}

/* For a runnable task. The throttling of real-time tasks leaves no mark that a module can read. */
static u16 throttled_flag(const struct task_struct *task)
{
	bool is_throttled;

	if (dl_prio(task->prio))
		is_throttled = task->dl.dl_throttled;
	else
		is_throttled = !rt_prio(task->prio) && fpsample_is_over_quota(task);
	return is_throttled ? FPSAMPLE_STEP_THROTTLED : 0;
}

static u16 leaving_flags(bool preempted, unsigned int state)
{
	switch (fpsample_wait_of(preempted, state)) {
	case FPSAMPLE_WAIT_RUNNABLE:
		return throttled_flag(current);
	case FPSAMPLE_WAIT_DEAD:
		return FPSAMPLE_STEP_DEAD;
	default:
		return FPSAMPLE_STEP_ASLEEP | futex_flags(state);
	}
}

static __always_inline struct fpsample_step_peer *begin_about(struct fpsample_draft *draft,
							      void *writers,
							      enum fpsample_step_kind kind,
							      const struct task_struct *task)
{
	struct fpsample_step_peer *peer = fpsample_step_begin(draft, writers, kind, sizeof(*peer));

	if (peer)
		fpsample_step_describe(peer, draft, task);
	return peer;
}

static void on_switch(void *writers, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct fpsample_draft draft;
	bool is_blocked;

	if (!begin_about(&draft, writers, FPSAMPLE_STEP_SWITCH, next))
		return;
	if (prev->pid)
		draft.step->flags |= leaving_flags(preempted, prev_state);
	is_blocked = prev_state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) ||
		     draft.step->flags & FPSAMPLE_STEP_FUTEX;
	if (prev->pid && !(draft.step->flags & FPSAMPLE_STEP_DEAD) &&
	    !may_be_terse(writers, next, is_blocked))
		fpsample_step_commit_with_stack(&draft);
	else
		fpsample_step_commit(&draft);
}

static void on_waking(void *writers, struct task_struct *task)
{
	const struct fpsample_pace *pace = pace_of(writers, task);
	struct fpsample_draft draft;

	/* Its WOKEN will do, unless an interrupt wakes it, which may be a timer with a deadline. */
	if (pace->was_terse && is_restless(pace, task) && in_task() &&
	    pace->window == this_window())
		return;
	if (task == current || !begin_about(&draft, writers, FPSAMPLE_STEP_WAKING, task))
		return;
	if (in_hardirq())
		draft.writer->has_woken = true;
	/* A timer on the task's own stack is its sleep's, and the way there is always the same. */
	if ((u64)draft.writer->expiring - (u64)task_stack_page(task) < THREAD_SIZE)
		fpsample_step_commit(&draft);
	else
		fpsample_step_commit_with_stack(&draft);
}

static void on_woken(void *writers, struct task_struct *task)
{
	struct fpsample_draft draft;

	if (task == current || !begin_about(&draft, writers, FPSAMPLE_STEP_WOKEN, task))
		return;
	draft.step->flags |= throttled_flag(task);
	fpsample_step_commit(&draft);
}

static void on_moved(void *writers, struct task_struct *task, int cpu)
{
	struct fpsample_step_peer *peer;
	struct fpsample_draft draft;

	/* Most moves are part of a wake-up, whose WOKEN tells the CPU. */
	if (!READ_ONCE(task->on_rq))
		return;
	peer = begin_about(&draft, writers, FPSAMPLE_STEP_MOVED, task);
	if (!peer)
		return;
	peer->cpu = cpu;
	fpsample_step_commit(&draft);
}

static void on_idle(void *writers, unsigned int state, unsigned int cpu)
{
	struct fpsample_draft draft;

	if (state == PWR_EVENT_EXIT &&
	    fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_IDLE_EXIT, 0))
		fpsample_step_commit(&draft);
}

const struct fpsample_probe fpsample_sched_steps[] = {
	FPSAMPLE_PROBE(sched_switch, on_switch), FPSAMPLE_PROBE(sched_waking, on_waking),
	FPSAMPLE_PROBE(sched_wakeup, on_woken),	 FPSAMPLE_PROBE(sched_migrate_task, on_moved),
	FPSAMPLE_PROBE(cpu_idle, on_idle),	 {},
};
