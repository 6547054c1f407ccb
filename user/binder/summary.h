/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Binder calls, summed for each client, server, node and code, and the slowest of them. */
#ifndef FPSTAT_BINDER_SUMMARY_H
#define FPSTAT_BINDER_SUMMARY_H

#include "base/histogram.h"
#include "base/table.h"
#include "binder/tracker.h"

/* Calls that would need a further row share one, whose client is BINDER_OTHERS. */
#define BINDER_MAX_ROWS 16384
#define BINDER_OTHERS "[others]"
#define BINDER_MAX_SLOWEST 1000

/* Which calls to sum. Patterns are the shell's, or NULL. */
struct binder_selection {
	const char *client; /* the caller, or the client that began its chain */
	const char *server;
	const s32 *pids; /* a process or thread at either end */
	size_t nr_pids;
	u32 nr_slowest;
};

struct binder_row_key {
	const char *client;
	s32 server_pid; /* -1 if the calls have no one server, node and code */
	u32 node, code;
	u32 one_way;
};

struct binder_row {
	const struct binder_row_key *key;
	const char *server; /* NULL if unknown */
	u64 calls;
	u64 outcomes[OUTCOME_COUNT];
	u64 pending_frozen, spam;
	u64 request_bytes, reply_bytes;
	/* Of the calls that were replied to or delivered: */
	u64 total_ns;
	struct histogram latency, queue, service;
};

struct binder_slow_call {
	struct binder_call call;
	struct binder_nested nested; /* in the order in which they were sent */
};

struct binder_summary {
	struct sink sink;
	const struct binder_totals *totals;	   /* of all calls, selected or not */
	VECTOR(struct binder_row *) rows;	   /* once finished, the greatest total first */
	VECTOR(struct binder_slow_call *) slowest; /* outermost calls, the slowest first */

	/* private */
	const struct binder_selection *selection;
	struct binder_observer observer;
	struct binder_tracker *tracker;
	struct table by_key;
};

/* @selection must outlive the summary. */
struct binder_summary *binder_summary_create(const struct binder_selection *selection);
void binder_summary_destroy(struct binder_summary *summary);
DEFINE_SCOPED(struct binder_summary *, binder_summary_destroy)

/* Call it after the last event. */
void binder_summary_finish(struct binder_summary *summary);

#endif
