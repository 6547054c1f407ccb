// SPDX-License-Identifier: GPL-2.0-or-later
/* Each thread's stack of calls, and the slices that draw it. The slices have Perfetto's names. */
#include "base/text.h"
#include "binder/state.h"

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
