/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracker's calls, threads and processes. tracker.c decides what happens to them. */
#ifndef FPSTAT_BINDER_STATE_H
#define FPSTAT_BINDER_STATE_H

#include <uthash.h>

#include "base/memory.h"
#include "binder/call.h"

/* It is reported and freed when the last frame, queue, sender or inner call lets go of it. */
struct call {
	struct binder_call facts;
	struct binder_nested *nested;
	struct call *parent;
	u32 references;
	u64 flow;
	bool callback;
	bool headless; /* only its reply was seen, so it is not reported */

	/* Who has a frame for it, and how far up the stack. */
	struct thread *caller, *server;
	u32 caller_level, server_level;

	/* While its request or its reply is sent and not yet received: */
	bool queued;
	u32 queued_id;
	UT_hash_handle hh;
	struct process *destination; /* of a request */
	struct call *prev, *next;
};

struct call_frame {
	struct call *call;
	bool serving; /* otherwise it waits for the reply; two such frames are never neighbours */
};

/* A thread's last command, while the driver has yet to answer it. */
enum last_command {
	LAST_NONE,
	LAST_CALL_ASKED,
	LAST_REPLY_ASKED,
	LAST_ONE_WAY_SENT,
	LAST_REPLY_SENT,
};

enum lock_state {
	LOCK_NONE,
	LOCK_WAITING,
	LOCK_HELD,
};

/* It exists only while it has a frame, an unanswered command or the lock. */
struct thread {
	struct task task;
	VECTOR(struct call_frame) frames;
	enum last_command last;
	struct call *one_way; /* with LAST_ONE_WAY_SENT */
	u64 asked_ns;
	u32 unanswered; /* one write can hold several commands */
	u32 unfreed;	/* buffers, counted from the receipt of a one-way call */
	enum lock_state lock;
	u64 lock_since_ns;
	UT_hash_handle hh;
};

struct process {
	s32 pid;
	const char *name; /* of its main thread, or else the first one seen; NULL for none */
	struct call *requests;
	UT_hash_handle hh;
};

struct binder_tracker {
	struct binder_observer *observer;
	struct binder_totals totals;
	struct thread *threads;
	struct thread *current; /* of the event in hand */
	struct process *processes;
	struct call *queued;
	size_t nr_calls;
	u64 now_ns;
	u64 last_flow;
	bool has_commands, has_returns; /* the capture has such events */
};

struct process *binder_process_find(const struct binder_tracker *tracker, s32 pid);
/* Notes that @task belongs to process @pid, which may be -1, and returns what to call it. */
const char *binder_process_name(struct binder_tracker *tracker, s32 pid, const struct task *task);
/* Its requests must have left the queue. */
void binder_process_forget(struct binder_tracker *tracker, struct process *process);

/* A call that the current thread makes now. The caller owns one reference. */
struct call *binder_call_create(struct binder_tracker *tracker, bool one_way);
struct call *binder_call_create_headless(struct binder_tracker *tracker);
void binder_call_put(struct binder_tracker *tracker, struct call *call);

static inline struct call *binder_call_get(struct call *call)
{
	call->references++;
	return call;
}

/* The first outcome that is known stands. */
void binder_call_settle(struct binder_tracker *tracker, struct call *call,
			enum binder_outcome outcome);

struct call *binder_queue_find(const struct binder_tracker *tracker, u32 id);
/* Queues the request of a call at PROGRESS_SENT, and otherwise the reply. */
void binder_queue_add(struct binder_tracker *tracker, struct call *call, u32 id);
/* Does nothing if it is not queued. */
void binder_queue_remove(struct binder_tracker *tracker, struct call *call);

struct thread *binder_thread_find(const struct binder_tracker *tracker, s32 tid);
struct thread *binder_thread_get(struct binder_tracker *tracker, const struct task *task);
/* Frees a thread that has nothing in flight, unless it is the current one. */
void binder_thread_tidy(struct binder_tracker *tracker, struct thread *thread);
void binder_thread_set_last(struct binder_tracker *tracker, struct thread *thread,
			    enum last_command last);
void binder_thread_set_lock(struct binder_tracker *tracker, struct thread *thread,
			    enum lock_state lock);
void binder_thread_instant(struct binder_tracker *tracker, struct thread *thread, const char *name,
			   const struct call *call);

static inline struct call_frame *binder_thread_top(const struct thread *thread)
{
	return thread->frames.count ? &thread->frames.items[thread->frames.count - 1] : NULL;
}

void binder_thread_push(struct binder_tracker *tracker, struct thread *thread, struct call *call,
			bool serving);
/* Pops frames until @level are left. It touches no other thread. */
void binder_thread_unwind(struct binder_tracker *tracker, struct thread *thread, size_t level);

/* Ends everything in flight, with @outcome unless it has one. */
void binder_abandon_all(struct binder_tracker *tracker, enum binder_outcome outcome);

#endif
