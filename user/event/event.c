// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/event.h"

const char *const context_names[CONTEXT_COUNT] = {
	[CONTEXT_USER] = "user",
	[CONTEXT_TASK] = "task",
	[CONTEXT_SOFTIRQ] = "softirq",
	[CONTEXT_IDLE] = "idle",
	[CONTEXT_HARDIRQ] = "hardirq",
	[CONTEXT_SLEEPING] = "sleeping",
	[CONTEXT_UNINTERRUPTIBLE] = "uninterruptible",
	[CONTEXT_RUNNABLE] = "runnable",
	[CONTEXT_UNEXPLAINED] = "unexplained",
	[CONTEXT_GUEST] = "guest",
	[CONTEXT_UNKNOWN] = "unknown",
};

u64 event_new_id(void)
{
	static u64 last_id;

	return ++last_id;
}

void loss_add(struct loss *sum, const struct loss *loss)
{
	sum->full += loss->full;
	sum->missed += loss->missed;
	sum->throttled += loss->throttled;
	sum->events += loss->events;
	sum->storm += loss->storm;
	sum->filtered += loss->filtered;
}
