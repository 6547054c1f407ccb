// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a call, and the queue of what is sent but not yet received. */
#include <utlist.h>

#include "base/text.h"
#include "binder/state.h"

const char *const binder_outcome_names[OUTCOME_COUNT] = {
	[OUTCOME_UNKNOWN] = "unknown", [OUTCOME_UNFINISHED] = "unfinished",
	[OUTCOME_REPLIED] = "replied", [OUTCOME_DELIVERED] = "delivered",
	[OUTCOME_FAILED] = "failed",   [OUTCOME_DEAD] = "dead",
	[OUTCOME_FROZEN] = "frozen",   [OUTCOME_CALLER_DIED] = "caller_died",
};

const char *const binder_progress_names[PROGRESS_COUNT] = {
	[PROGRESS_REFUSED] = "refused",
	[PROGRESS_SENT] = "sent",
	[PROGRESS_RECEIVED] = "received",
	[PROGRESS_SERVED] = "served",
};

struct process *binder_process_find(const struct binder_tracker *tracker, s32 pid)
{
	struct process *process;

	HASH_FIND_INT(tracker->processes, &pid, process);
	return process;
}

static struct process *process_get(struct binder_tracker *tracker, s32 pid)
{
	struct process *process = binder_process_find(tracker, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		HASH_ADD_INT(tracker->processes, pid, process);
	}
	return process;
}

const char *binder_process_name(struct binder_tracker *tracker, s32 pid, const struct task *task)
{
	struct process *process = pid >= 0 ? process_get(tracker, pid) : NULL;
	char number[24];

	if (process && *task->name && (task->tid == pid || !process->name))
		process->name = text_intern(task->name);
	if (process && process->name)
		return process->name;
	if (*task->name)
		return text_intern(task->name);
	snprintf(number, sizeof(number), "pid-%d", process ? pid : task->tid);
	return text_intern(number);
}

void binder_process_forget(struct binder_tracker *tracker, struct process *process)
{
	HASH_DEL(tracker->processes, process);
	free(process);
}

static struct call *call_alloc(struct binder_tracker *tracker)
{
	struct call *call = xcalloc(1, sizeof(*call));

	call->references = 1;
	tracker->nr_calls++;
	return call;
}

struct call *binder_call_create(struct binder_tracker *tracker, bool one_way)
{
	const struct task *task = &tracker->current->task;
	const struct call_frame *top = binder_thread_top(tracker->current);
	const char *name = binder_process_name(tracker, task->pid, task);
	struct call *call = call_alloc(tracker);

	call->flow = ++tracker->last_flow;
	call->facts = (struct binder_call){
		.client = { name, task->pid, task->tid },
		.server = { NULL, -1, -1 },
		.origin = top ? top->call->facts.origin : name,
		.depth = one_way ? 0 : 1,
		.sent_ns = tracker->now_ns,
		.one_way = one_way,
	};
	if (!one_way && top && top->serving) {
		call->parent = binder_call_get(top->call);
		call->facts.depth += top->call->facts.depth;
	}
	return call;
}

struct call *binder_call_create_headless(struct binder_tracker *tracker)
{
	struct call *call = call_alloc(tracker);

	call->headless = true;
	call->facts.progress = PROGRESS_SERVED;
	return call;
}

static void keep_if_slow(struct binder_nested *nested, const struct binder_call *call)
{
	u32 at = nested->count;

	if (nested->count < BINDER_MAX_NESTED)
		nested->count++;
	for (; at && nested->slowest[at - 1].latency_ns < call->latency_ns; at--)
		if (at < BINDER_MAX_NESTED)
			nested->slowest[at] = nested->slowest[at - 1];
	if (at < BINDER_MAX_NESTED)
		nested->slowest[at] = *call;
}

static void hand_to_parent(const struct call *call)
{
	struct call *parent = call->parent;

	if (!parent->nested)
		parent->nested = xcalloc(1, sizeof(*parent->nested));
	keep_if_slow(parent->nested, &call->facts);
	parent->nested->total++;
	if (!call->nested)
		return;
	for (u32 i = 0; i < call->nested->count; i++)
		keep_if_slow(parent->nested, &call->nested->slowest[i]);
	parent->nested->total += call->nested->total;
}

static void report(struct binder_tracker *tracker, const struct call *call)
{
	struct binder_observer *observer = tracker->observer;
	struct binder_totals *totals = &tracker->totals;
	const struct binder_call *facts = &call->facts;

	totals->outcomes[facts->outcome]++;
	if (facts->outcome == OUTCOME_REPLIED) {
		totals->pair_sum_ns += facts->latency_ns;
		totals->pair_max_ns = max(totals->pair_max_ns, facts->latency_ns);
	}
	if (!observer || !observer->call)
		return;
	if (call->parent)
		hand_to_parent(call);
	observer->call(observer, facts, call->nested, call->parent);
}

void binder_call_put(struct binder_tracker *tracker, struct call *call)
{
	while (call && !--call->references) {
		struct call *parent = call->parent;

		if (!call->headless)
			report(tracker, call);
		free(call->nested);
		free(call);
		tracker->nr_calls--;
		call = parent;
	}
}

void binder_call_settle(struct binder_tracker *tracker, struct call *call,
			enum binder_outcome outcome)
{
	if (call->facts.outcome != OUTCOME_UNKNOWN)
		return;
	call->facts.outcome = outcome;
	call->facts.latency_ns = tracker->now_ns - call->facts.sent_ns;
}

struct call *binder_queue_find(const struct binder_tracker *tracker, u32 id)
{
	struct call *call;

	HASH_FIND(hh, tracker->queued, &id, sizeof(id), call);
	return call;
}

void binder_queue_add(struct binder_tracker *tracker, struct call *call, u32 id)
{
	struct call *namesake = binder_queue_find(tracker, id);

	if (namesake)
		binder_queue_remove(tracker, namesake);
	binder_call_get(call);
	call->queued = true;
	call->queued_id = id;
	HASH_ADD(hh, tracker->queued, queued_id, sizeof(id), call);
	if (call->facts.progress != PROGRESS_SENT)
		return;
	call->destination = process_get(tracker, call->facts.server.pid);
	call->facts.server.name = call->destination->name;
	DL_APPEND(call->destination->requests, call);
}

void binder_queue_remove(struct binder_tracker *tracker, struct call *call)
{
	if (!call->queued)
		return;
	HASH_DEL(tracker->queued, call);
	if (call->destination)
		DL_DELETE(call->destination->requests, call);
	call->destination = NULL;
	call->queued = false;
	binder_call_put(tracker, call);
}
