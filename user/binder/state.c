// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/state.h"

#include <utlist.h>

#include "base/text.h"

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

/* Slices draw each thread's stack of calls. They have Perfetto's names. */
static const char *const lock_slices[] = {
	[LOCK_WAITING] = "binder lock waiting",
	[LOCK_HELD] = "binder lock held",
};

struct thread *binder_thread_find(const struct binder_tracker *tracker, s32 tid)
{
	struct thread *thread;

	HASH_FIND_INT(tracker->threads, &tid, thread);
	return thread;
}

struct thread *binder_thread_get(struct binder_tracker *tracker, const struct task *task)
{
	struct thread *thread = binder_thread_find(tracker, task->tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->task.tid = task->tid;
		HASH_ADD_INT(tracker->threads, task.tid, thread);
	}
	if (!thread->task.name || thread->task.id != task->id) {
		thread->task = *task;
		thread->task.name = text_intern(task->name);
	}
	return thread;
}

void binder_thread_tidy(struct binder_tracker *tracker, struct thread *thread)
{
	if (thread == tracker->current || thread->frames.count || thread->last || thread->lock)
		return;
	HASH_DEL(tracker->threads, thread);
	free(thread->frames.items);
	free(thread);
}

void binder_thread_set_last(struct binder_tracker *tracker, struct thread *thread,
			    enum last_command last)
{
	binder_call_put(tracker, take(thread->one_way));
	thread->last = last;
}

static void draw(struct binder_tracker *tracker, const struct thread *thread, enum slice_edge edge,
		 const char *name, u64 flow)
{
	struct binder_observer *observer = tracker->observer;

	if (!observer || !observer->slice)
		return;
	observer->slice(observer, &(struct event){ .type = EVENT_SLICE,
						   .cpu = CPU_UNKNOWN,
						   .time_ns = tracker->now_ns,
						   .task = &thread->task,
						   .slice = { edge, name, flow } });
}

static void draw_lock(struct binder_tracker *tracker, const struct thread *thread,
		      enum slice_edge edge)
{
	if (thread->lock)
		draw(tracker, thread, edge, lock_slices[thread->lock], 0);
}

/* Calls begin and end with the lock held. Its slice is cut in two there, so that slices nest. */
static void draw_frame(struct binder_tracker *tracker, const struct thread *thread,
		       const struct call_frame *frame, enum slice_edge edge)
{
	if (frame->call->facts.one_way)
		return;
	draw_lock(tracker, thread, SLICE_END);
	draw(tracker, thread, edge, frame->serving ? "binder reply" : "binder transaction",
	     edge == SLICE_BEGIN ? frame->call->flow : 0);
	draw_lock(tracker, thread, SLICE_BEGIN);
}

void binder_thread_instant(struct binder_tracker *tracker, struct thread *thread, const char *name,
			   const struct call *call)
{
	draw(tracker, thread, SLICE_INSTANT, name, call->flow);
}

void binder_thread_set_lock(struct binder_tracker *tracker, struct thread *thread,
			    enum lock_state lock)
{
	u64 lasted_ns = tracker->now_ns - thread->lock_since_ns;

	if (thread->lock == LOCK_WAITING && lock == LOCK_HELD) {
		tracker->totals.lock_waits++;
		tracker->totals.lock_wait_ns += lasted_ns;
	}
	if (thread->lock == LOCK_HELD && lock == LOCK_NONE)
		tracker->totals.lock_held_ns += lasted_ns;
	draw_lock(tracker, thread, SLICE_END);
	thread->lock = lock;
	thread->lock_since_ns = tracker->now_ns;
	draw_lock(tracker, thread, SLICE_BEGIN);
}

void binder_thread_push(struct binder_tracker *tracker, struct thread *thread, struct call *call,
			bool serving)
{
	if (serving) {
		call->server = thread;
		call->server_level = thread->frames.count;
	} else {
		call->caller = thread;
		call->caller_level = thread->frames.count;
	}
	*vector_add(&thread->frames) = (struct call_frame){ binder_call_get(call), serving };
	draw_frame(tracker, thread, binder_thread_top(thread), SLICE_BEGIN);
}

static void stop_waiting(struct binder_tracker *tracker, struct call *call)
{
	call->caller = NULL;
	call->facts.latency_ns = tracker->now_ns - call->facts.sent_ns;
	/* The driver still delivers the request of a caller that has died. */
	if (call->facts.outcome != OUTCOME_CALLER_DIED || !call->destination)
		binder_queue_remove(tracker, call);
}

void binder_thread_unwind(struct binder_tracker *tracker, struct thread *thread, size_t level)
{
	while (thread->frames.count > level) {
		struct call_frame frame = thread->frames.items[--thread->frames.count];

		draw_frame(tracker, thread, &frame, SLICE_END);
		if (frame.serving)
			frame.call->server = NULL;
		else
			stop_waiting(tracker, frame.call);
		binder_call_put(tracker, frame.call);
	}
}

void binder_abandon_all(struct binder_tracker *tracker, enum binder_outcome outcome)
{
	while (tracker->queued) {
		binder_call_settle(tracker, tracker->queued, outcome);
		binder_queue_remove(tracker, tracker->queued);
	}
	while (tracker->threads) {
		struct thread *thread = tracker->threads;

		vector_for_each(frame, &thread->frames)
			binder_call_settle(tracker, frame->call, outcome);
		binder_thread_set_lock(tracker, thread, LOCK_NONE);
		binder_thread_set_last(tracker, thread, LAST_NONE);
		binder_thread_unwind(tracker, thread, 0);
		binder_thread_tidy(tracker, thread);
	}
}
