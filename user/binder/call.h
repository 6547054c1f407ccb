/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tracker learns about Binder calls. */
#ifndef FPSTAT_BINDER_CALL_H
#define FPSTAT_BINDER_CALL_H

#include "event/event.h"

/* Past this many calls and threads in flight, the tracker gives them all up and starts afresh. */
#define BINDER_MAX_IN_FLIGHT 65536
/* How many of the calls made within a call are kept with it: the slowest. */
#define BINDER_MAX_NESTED 8

enum binder_outcome {
	OUTCOME_UNKNOWN,    /* it ended, but the events that say how are missing */
	OUTCOME_UNFINISHED, /* the capture ended first */
	OUTCOME_REPLIED,
	OUTCOME_DELIVERED, /* one-way */
	OUTCOME_FAILED,
	OUTCOME_DEAD,
	OUTCOME_FROZEN,
	OUTCOME_CALLER_DIED,
	OUTCOME_COUNT
};

#define OUTCOME_FIRST_FAILURE OUTCOME_FAILED

/* How far a call got. */
enum binder_progress {
	PROGRESS_REFUSED, /* the driver never sent it, so it has no id, server, node or code */
	PROGRESS_SENT,
	PROGRESS_RECEIVED,
	PROGRESS_SERVED, /* the reply was sent, or a one-way call's buffer freed */
	PROGRESS_COUNT
};

struct binder_party {
	const char *name; /* of the process; interned; NULL only for a server that is not known */
	s32 pid, tid;	  /* -1 if unknown */
};

struct binder_call {
	struct binder_party client, server;
	const char *origin; /* the client that began the chain */
	u32 id, node, code;
	u32 depth; /* synchronous calls in the chain, with this one; 0 if it is one-way */
	u64 request_bytes, reply_bytes;
	u64 sent_ns;
	u64 latency_ns; /* until the client has its answer, or a one-way call has been served */
	u64 queue_ns;	/* from PROGRESS_RECEIVED on */
	u64 service_ns; /* from PROGRESS_SERVED on */
	u8 outcome, progress;
	bool one_way;
	bool pending_frozen; /* it had to wait for its server to thaw */
	bool spam;	     /* the driver suspects its client of flooding the server */
};

/* The synchronous calls that were made to serve a call, at any depth. */
struct binder_nested {
	u64 total;
	u32 count;
	struct binder_call slowest[BINDER_MAX_NESTED]; /* slowest first */
};

struct binder_totals {
	u64 sync, oneway, replies; /* sent */
	u64 received;
	u64 received_unknown; /* of those, the ones that were not seen to be sent */
	u64 unmatched;	      /* replies and errors for calls that were not seen to begin */
	u64 outcomes[OUTCOME_COUNT];
	u64 pair_sum_ns, pair_max_ns; /* of OUTCOME_REPLIED */
	u64 max_depth;
	u64 pending_frozen, spam;
	u64 lock_waits, lock_wait_ns, lock_held_ns;
	u64 buffers; /* whose size was told; without any, bytes are unknown */
	u64 gaps, lost_events;
	u64 overflows; /* of BINDER_MAX_IN_FLIGHT */
};

/* Embed it, and find the owner with container_of(). Either function may be NULL. */
struct binder_observer {
	/*
	 * Once for each call, when nothing more can be learnt of it, and after the calls within it.
	 * @nested is NULL if there were none. An @inner call will also be among its parent's.
	 */
	void (*call)(struct binder_observer *observer, const struct binder_call *call,
		     const struct binder_nested *nested, bool inner);
	void (*slice)(struct binder_observer *observer, struct event *event);
};

#endif
