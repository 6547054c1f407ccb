/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Moves records out of the rings, in order of time, and knows nothing of what they mean.
 *
 * Usually the reader does that itself, a block at a time. While it is busy or blocked, a thread does
 * it instead and queues the blocks. Once DRAIN_MAX_BYTES are queued, the rings fill.
 */
#ifndef FPSTAT_SOURCE_LIVE_DRAIN_H
#define FPSTAT_SOURCE_LIVE_DRAIN_H

#include <sys/queue.h>

#include "source/live/session.h"

#define DRAIN_MAX_BYTES (32 << 20)

struct block {
	u64 until_ns; /* every record from before this time is in this block or an earlier one */
	size_t size;
	STAILQ_ENTRY(block) link;
	_Alignas(u64) char records[UINT16_MAX + 1];
};

/* Takes a @session that has started. Returns NULL after fail(). */
struct drain *drain_create(const struct session *session);
void drain_destroy(struct drain *drain);

/*
 * The next block, which may be empty, and holds until the next call. Those up to the first whose
 * until_ns reaches @horizon_ns make a batch. If that time had passed before the call, no record that
 * was the cause of another can come after it. Once the session has stopped, pass UINT64_MAX.
 */
const struct block *drain_take(struct drain *drain, u64 horizon_ns);

/*
 * A descriptor that polls as readable when a batch is due. From this call until the next
 * drain_take(), the thread leaves the rings to the caller.
 */
int drain_hand_over(struct drain *drain);

#endif
