// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/event.h"

#include "base/cache.h"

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

struct task task_relabel(const struct task *task, enum label label, const struct value *value)
{
	const struct relabelling {
		u64 task_id, label, value_id;
	} key = { task->id, label, value ? value->id : 0 };
	static CACHE(struct relabelling, u64, 10) ids;
	__auto_type slot = cache_slot(&ids, &key);
	struct task changed = *task;

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = event_new_id();
	}
	changed.id = slot->value;
	changed.labels.of[label] = value;
	return changed;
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
