// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each event does to the stacks. They mirror the driver's, so an event that the driver could
 * not have produced from a stack shows which of its frames ended unseen.
 */
#include "binder/tracker.h"

#include "binder/state.h"

/* Without their upper halves, which hold sizes that depend on the kernel's word size. */
#define PROTOCOL_NUMBER_MASK 0xffff
enum protocol_number {
	BC_TRANSACTION = 'c' << 8 | 0,
	BC_REPLY = 'c' << 8 | 1,
	BC_FREE_BUFFER = 'c' << 8 | 3,
	BC_TRANSACTION_SG = 'c' << 8 | 17,
	BC_REPLY_SG = 'c' << 8 | 18,
	BR_REPLY = 'r' << 8 | 3,
	BR_DEAD_REPLY = 'r' << 8 | 5,
	BR_TRANSACTION_COMPLETE = 'r' << 8 | 6,
	BR_FAILED_REPLY = 'r' << 8 | 17,
	BR_FROZEN_REPLY = 'r' << 8 | 18,
	BR_ONEWAY_SPAM_SUSPECT = 'r' << 8 | 19,
	BR_TRANSACTION_PENDING_FROZEN = 'r' << 8 | 20,
};

/* The call in the thread's top frame, if that frame is of the given sort. */
static struct call *top_call(const struct thread *thread, bool serving)
{
	const struct call_frame *top = binder_thread_top(thread);

	return top && top->serving == serving ? top->call : NULL;
}

static struct call *awaited(const struct thread *thread)
{
	return top_call(thread, false);
}

static struct call *served(const struct thread *thread)
{
	return top_call(thread, true);
}

static void pop(struct binder_tracker *tracker, struct thread *thread)
{
	binder_thread_unwind(tracker, thread, thread->frames.count - 1);
}

/* These two close a call's frame on any thread, with those above it. They may free the call. */
static void release_caller(struct binder_tracker *tracker, struct call *call)
{
	struct thread *caller = call->caller;

	if (!caller)
		return;
	binder_thread_unwind(tracker, caller, call->caller_level);
	binder_thread_tidy(tracker, caller);
}

static void release_server(struct binder_tracker *tracker, struct call *call)
{
	struct thread *server = call->server;

	if (!server)
		return;
	/* Short of death, a server with frames above this one has moved on unseen. */
	if (call->facts.outcome != OUTCOME_DEAD && served(server) != call)
		return;
	if (awaited(server))
		binder_call_settle(tracker, awaited(server), OUTCOME_CALLER_DIED);
	binder_thread_unwind(tracker, server, call->server_level);
	binder_thread_tidy(tracker, server);
}

static void end_service(struct binder_tracker *tracker, struct call *call)
{
	struct binder_call *facts = &call->facts;

	facts->progress = PROGRESS_SERVED;
	facts->service_ns = tracker->now_ns - facts->sent_ns - facts->queue_ns;
	if (facts->one_way)
		facts->latency_ns = facts->queue_ns + facts->service_ns;
}

static bool traces_protocol(const struct binder_tracker *tracker)
{
	return tracker->has_commands || tracker->has_returns;
}

static void send_request(struct binder_tracker *tracker, struct thread *thread, const u64 *args)
{
	bool one_way = args[SEND_FLAGS] & BINDER_FLAG_ONE_WAY;
	struct binder_totals *totals = &tracker->totals;
	struct call *call;

	if (!one_way && awaited(thread))
		pop(tracker, thread);
	call = binder_call_create(tracker, one_way);
	call->callback = args[SEND_TO_TID];
	call->facts.progress = PROGRESS_SENT;
	call->facts.id = args[SEND_ID];
	call->facts.node = args[SEND_NODE];
	call->facts.code = args[SEND_CODE];
	call->facts.server.pid = args[SEND_TO_PID];
	binder_queue_add(tracker, call, args[SEND_ID]);

	binder_thread_set_last(tracker, thread, one_way ? LAST_ONE_WAY_SENT : LAST_NONE);
	if (one_way) {
		totals->oneway++;
		thread->one_way = binder_call_get(call);
		binder_thread_instant(tracker, thread, "binder transaction async", call);
	} else {
		totals->sync++;
		totals->max_depth = max(totals->max_depth, (u64)call->facts.depth);
		binder_thread_push(tracker, thread, call, false);
	}
	binder_call_put(tracker, call);
}

/* A reply has an id of its own. Only the stack and its addressee tie it to its call. */
static void send_reply(struct binder_tracker *tracker, struct thread *thread, const u64 *args)
{
	struct call *call;

	tracker->totals.replies++;
	binder_thread_set_last(tracker, thread,
			       traces_protocol(tracker) ? LAST_REPLY_SENT : LAST_NONE);
	if (awaited(thread))
		pop(tracker, thread);
	call = served(thread);
	if (call && !call->facts.one_way && call->facts.client.tid == (s32)args[SEND_TO_TID]) {
		end_service(tracker, call);
		call->facts.client.pid = args[SEND_TO_PID];
		if (call->caller)
			binder_queue_add(tracker, call, args[SEND_ID]);
		pop(tracker, thread);
		return;
	}
	tracker->totals.unmatched++;
	if (call)
		pop(tracker, thread);
	call = binder_call_create_headless(tracker);
	binder_queue_add(tracker, call, args[SEND_ID]);
	binder_call_put(tracker, call);
}

static void on_send(struct binder_tracker *tracker, struct thread *thread, const u64 *args)
{
	if (thread->last != LAST_CALL_ASKED && thread->last != LAST_REPLY_ASKED)
		thread->unanswered++;
	if (args[SEND_REPLY])
		send_reply(tracker, thread, args);
	else
		send_request(tracker, thread, args);
}

static void deliver_one_way(struct binder_tracker *tracker, struct thread *thread,
			    struct call *call)
{
	struct thread *sender = binder_thread_find(tracker, call->facts.client.tid);

	binder_call_settle(tracker, call, OUTCOME_DELIVERED);
	binder_thread_instant(tracker, thread, "binder async rcv", call);
	/* Only BC_FREE_BUFFER shows where its service ends. */
	if (tracker->has_commands) {
		binder_thread_push(tracker, thread, call, true);
		thread->unfreed = 1;
	}
	if (sender && sender->one_way == call && !traces_protocol(tracker)) {
		binder_thread_set_last(tracker, sender, LAST_NONE);
		binder_thread_tidy(tracker, sender);
	}
}

static void receive_request(struct binder_tracker *tracker, struct thread *thread,
			    struct call *call)
{
	struct binder_call *facts = &call->facts;

	/* Callbacks apart, the driver gives calls only to threads whose stack is empty. */
	if (!call->callback || facts->one_way)
		binder_thread_unwind(tracker, thread, 0);
	facts->progress = PROGRESS_RECEIVED;
	facts->queue_ns = tracker->now_ns - facts->sent_ns;
	facts->server.tid = thread->task.tid;
	facts->server.name = binder_process_name(tracker, facts->server.pid, &thread->task);
	if (facts->one_way)
		deliver_one_way(tracker, thread, call);
	else
		binder_thread_push(tracker, thread, call, true);
}

static void on_receive(struct binder_tracker *tracker, struct thread *thread, u32 id)
{
	struct call *call = binder_queue_find(tracker, id);

	tracker->totals.received++;
	/* The answers to a thread's commands come before its next transaction. */
	binder_thread_set_last(tracker, thread, LAST_NONE);
	thread->unanswered = 0;
	thread->unfreed++;
	/* A thread that reads without waiting for a reply is no longer serving. */
	if (served(thread))
		pop(tracker, thread);
	if (!call) {
		tracker->totals.received_unknown++;
		return;
	}

	binder_queue_remove(tracker, binder_call_get(call));
	if (call->facts.progress == PROGRESS_SENT) {
		receive_request(tracker, thread, call);
	} else if (call->caller == thread) {
		binder_call_settle(tracker, call, OUTCOME_REPLIED);
		release_caller(tracker, call);
	} else if (awaited(thread)) {
		pop(tracker, thread);
	}
	binder_call_put(tracker, call);
}

static void on_buffer(struct binder_tracker *tracker, const u64 *args)
{
	struct call *call = binder_queue_find(tracker, args[0]);
	u64 bytes = args[1] + args[2] + args[3];

	tracker->totals.buffers++;
	if (call && call->facts.progress == PROGRESS_SENT)
		call->facts.request_bytes = bytes;
	else if (call)
		call->facts.reply_bytes = bytes;
}

/* The event does not say which buffer, so those of the replies received meanwhile are counted. */
static void free_buffer(struct binder_tracker *tracker, struct thread *thread)
{
	struct call *call = served(thread);

	if (thread->unfreed)
		thread->unfreed--;
	if (call && call->facts.one_way && !thread->unfreed) {
		end_service(tracker, call);
		pop(tracker, thread);
	}
}

static void ask(struct binder_tracker *tracker, struct thread *thread, enum last_command last)
{
	binder_thread_set_last(tracker, thread, last);
	thread->asked_ns = tracker->now_ns;
	thread->unanswered++;
}

static void on_command(struct binder_tracker *tracker, struct thread *thread, u32 number)
{
	tracker->has_commands = true;
	if (number == BC_TRANSACTION || number == BC_TRANSACTION_SG)
		ask(tracker, thread, LAST_CALL_ASKED);
	else if (number == BC_REPLY || number == BC_REPLY_SG)
		ask(tracker, thread, LAST_REPLY_ASKED);
	else if (number == BC_FREE_BUFFER)
		free_buffer(tracker, thread);
}

/* The thread asked to reply, and the driver sent nothing. */
static void drop_reply(struct binder_tracker *tracker, struct thread *thread,
		       enum binder_outcome outcome)
{
	struct call *call = served(thread);

	if (!call || call->facts.one_way)
		return;
	end_service(tracker, binder_call_get(call));
	binder_call_settle(tracker, call, outcome);
	pop(tracker, thread);
	if (outcome == OUTCOME_CALLER_DIED)
		release_caller(tracker, call);
	binder_call_put(tracker, call);
}

static void complete(struct binder_tracker *tracker, struct thread *thread, u32 number)
{
	bool pending_frozen = number == BR_TRANSACTION_PENDING_FROZEN;
	bool spam = number == BR_ONEWAY_SPAM_SUSPECT;

	tracker->totals.pending_frozen += pending_frozen;
	tracker->totals.spam += spam;
	if (thread->one_way) {
		thread->one_way->facts.pending_frozen |= pending_frozen;
		thread->one_way->facts.spam |= spam;
	}
	if (thread->unanswered && --thread->unanswered)
		return;
	if (thread->last == LAST_REPLY_ASKED)
		drop_reply(tracker, thread, OUTCOME_CALLER_DIED);
	binder_thread_set_last(tracker, thread, LAST_NONE);
}

static void refuse_call(struct binder_tracker *tracker, struct thread *thread,
			enum binder_outcome outcome)
{
	struct call *call = binder_call_create(tracker, false);

	call->facts.sent_ns = thread->asked_ns;
	binder_call_settle(tracker, call, outcome);
	binder_call_put(tracker, call);
}

static void fail_call(struct binder_tracker *tracker, struct call *call,
		      enum binder_outcome outcome)
{
	binder_call_settle(tracker, binder_call_get(call), outcome);
	binder_queue_remove(tracker, call);
	release_server(tracker, call);
	release_caller(tracker, call);
	binder_call_put(tracker, call);
}

/* An error ends a write, so it is about the last command, or else about the awaited call. */
static void on_error(struct binder_tracker *tracker, struct thread *thread,
		     enum binder_outcome outcome)
{
	switch (thread->last) {
	case LAST_CALL_ASKED:
		refuse_call(tracker, thread, outcome);
		break;
	case LAST_REPLY_ASKED:
		drop_reply(tracker, thread, outcome);
		break;
	case LAST_ONE_WAY_SENT:
		fail_call(tracker, thread->one_way, outcome);
		break;
	case LAST_REPLY_SENT:
		/* The caller gets an error of its own. */
		break;
	case LAST_NONE:
		if (awaited(thread))
			fail_call(tracker, awaited(thread), outcome);
		else
			tracker->totals.unmatched++;
		break;
	}
	binder_thread_set_last(tracker, thread, LAST_NONE);
	thread->unanswered = 0;
}

static void on_return(struct binder_tracker *tracker, struct thread *thread, u32 number)
{
	tracker->has_returns = true;
	switch (number) {
	case BR_TRANSACTION_COMPLETE:
	case BR_ONEWAY_SPAM_SUSPECT:
	case BR_TRANSACTION_PENDING_FROZEN:
		complete(tracker, thread, number);
		break;
	case BR_FAILED_REPLY:
		on_error(tracker, thread, OUTCOME_FAILED);
		break;
	case BR_DEAD_REPLY:
		on_error(tracker, thread, OUTCOME_DEAD);
		break;
	case BR_FROZEN_REPLY:
		on_error(tracker, thread, OUTCOME_FROZEN);
		break;
	case BR_REPLY:
		/* The receipt of the reply should have closed it. */
		if (awaited(thread))
			pop(tracker, thread);
		break;
	}
}

/* The caller waits on for its BR_DEAD_REPLY, if the capture is going to show that. */
static void lose_server(struct binder_tracker *tracker, struct call *call)
{
	binder_call_settle(tracker, binder_call_get(call), OUTCOME_DEAD);
	binder_queue_remove(tracker, call);
	if (!tracker->has_returns && call->caller && awaited(call->caller) == call)
		release_caller(tracker, call);
	binder_call_put(tracker, call);
}

static void on_thread_exit(struct binder_tracker *tracker, struct thread *thread)
{
	struct process *process = binder_process_find(tracker, thread->task.tid);
	const struct call_frame *top;

	binder_thread_set_lock(tracker, thread, LOCK_NONE);
	binder_thread_set_last(tracker, thread, LAST_NONE);
	while ((top = binder_thread_top(thread))) {
		if (top->serving)
			lose_server(tracker, top->call);
		else
			binder_call_settle(tracker, top->call, OUTCOME_CALLER_DIED);
		pop(tracker, thread);
	}
	if (!process)
		return;
	while (process->requests)
		lose_server(tracker, process->requests);
	binder_process_forget(tracker, process);
}

static void on_thread_event(struct binder_tracker *tracker, struct thread *thread,
			    const struct binder_event *event)
{
	switch (event->kind) {
	case BINDER_SEND:
		on_send(tracker, thread, event->args);
		break;
	case BINDER_RECEIVE:
		on_receive(tracker, thread, event->args[0]);
		break;
	case BINDER_COMMAND:
		on_command(tracker, thread, event->args[0] & PROTOCOL_NUMBER_MASK);
		break;
	case BINDER_RETURN:
		on_return(tracker, thread, event->args[0] & PROTOCOL_NUMBER_MASK);
		break;
	case BINDER_LOCK:
		binder_thread_set_lock(tracker, thread, LOCK_WAITING);
		break;
	case BINDER_LOCKED:
		binder_thread_set_lock(tracker, thread, LOCK_HELD);
		break;
	case BINDER_UNLOCK:
		binder_thread_set_lock(tracker, thread, LOCK_NONE);
		break;
	case BINDER_EXIT:
		on_thread_exit(tracker, thread);
		break;
	}
}

/* Any call may have ended in a gap and a like one begun, so no stack can be trusted after it. */
static void on_gap(struct binder_tracker *tracker, u64 lost_events)
{
	tracker->totals.gaps++;
	tracker->totals.lost_events += lost_events;
	binder_abandon_all(tracker, OUTCOME_UNKNOWN);
}

static void forget_everything(struct binder_tracker *tracker)
{
	binder_abandon_all(tracker, OUTCOME_UNKNOWN);
	while (tracker->processes)
		binder_process_forget(tracker, tracker->processes);
}

static void keep_within_limits(struct binder_tracker *tracker)
{
	if (HASH_COUNT(tracker->processes) > BINDER_MAX_IN_FLIGHT)
		forget_everything(tracker);
	else if (binder_tracker_in_flight(tracker) > BINDER_MAX_IN_FLIGHT)
		binder_abandon_all(tracker, OUTCOME_UNKNOWN);
	else
		return;
	tracker->totals.overflows++;
}

void binder_tracker_put(struct binder_tracker *tracker, const struct event *event)
{
	const struct binder_event *binder = &event->binder;

	tracker->now_ns = max(tracker->now_ns, event->time_ns);
	/* A loss on no CPU is a damaged part of a recording, which held events of all kinds. */
	if (event->type == EVENT_LOSS && event->loss.events && event->cpu == CPU_UNKNOWN)
		on_gap(tracker, 0);
	if (event->type != EVENT_BINDER)
		return;

	if (binder->kind == BINDER_LOST) {
		on_gap(tracker, binder->args[0]);
	} else if (binder->kind == BINDER_PROCESS) {
		binder_process_name(tracker, event->task->pid, event->task);
	} else if (binder->kind == BINDER_BUFFER) {
		on_buffer(tracker, binder->args);
	} else {
		tracker->current = binder_thread_get(tracker, event->task);
		on_thread_event(tracker, tracker->current, binder);
		binder_thread_tidy(tracker, take(tracker->current));
	}
	keep_within_limits(tracker);
}

void binder_tracker_finish(struct binder_tracker *tracker)
{
	binder_abandon_all(tracker, OUTCOME_UNFINISHED);
}

const char *binder_tracker_client(const struct binder_tracker *tracker, s32 tid)
{
	const struct thread *thread = binder_thread_find(tracker, tid);

	/* Of two frames, one serves. */
	if (!thread || (!served(thread) && thread->frames.count < 2))
		return NULL;
	return binder_thread_top(thread)->call->facts.origin;
}

const struct binder_totals *binder_tracker_totals(const struct binder_tracker *tracker)
{
	return &tracker->totals;
}

size_t binder_tracker_in_flight(const struct binder_tracker *tracker)
{
	return tracker->nr_calls + HASH_COUNT(tracker->threads);
}

struct binder_tracker *binder_tracker_create(struct binder_observer *observer)
{
	struct binder_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->observer = observer;
	return tracker;
}

void binder_tracker_destroy(struct binder_tracker *tracker)
{
	tracker->observer = NULL;
	forget_everything(tracker);
	free(tracker);
}
