/* SPDX-License-Identifier: GPL-2.0-only */
/* One stream's timer on one CPU. While it runs, only that CPU touches it, with interrupts off. */
#ifndef FPSAMPLE_TICKER_H
#define FPSAMPLE_TICKER_H

#include <linux/hrtimer.h>

#include "slots.h"
#include "writer.h"

/* Ticks that have fallen due, and wait for the timer to fire. They will be one sample. */
struct fpsample_backlog {
	u32 ticks; /* the rest is valid only while this is not 0 */
	bool has_irq;
	u64 due_ns;		 /* of the first */
	u64 handlers_ns;	 /* that were seen to run since then */
	struct fpsample_irq irq; /* if @has_irq, the first fell due in its handler */
};

struct fpsample_ticker {
	struct hrtimer timer;
	struct fpsample_slots slots;
	struct fpsample_backlog backlog;
	struct fpsample_writer *writer;
	struct hlist_node watching; /* in its CPU's watch of handlers */
	const bool *probes_awake;   /* that watch's; NULL if it is in none */
	u32 paused_slots; /* those before @slots that are being sat out, and not yet counted */
	u32 irq_count;	  /* as of the last tick */
	u16 timer_hangs;  /* likewise */
	bool is_wanted;	  /* from start to stop, if chosen; changes with hotplug held off */
	bool is_running;  /* and online */
};

static inline struct fpsample_ring *fpsample_ticker_ring(const struct fpsample_ticker *ticker)
{
	return &ticker->writer->channel->ring;
}

/* Moves the ticks that have fallen due to the backlog. */
static inline void fpsample_ticker_collect(struct fpsample_ticker *ticker, u64 now_ns)
{
	struct fpsample_backlog *backlog = &ticker->backlog;

	if (now_ns < ticker->slots.due_ns)
		return;
	if (!backlog->ticks) {
		backlog->due_ns = ticker->slots.due_ns;
		backlog->handlers_ns = 0;
		backlog->has_irq = false;
	}
	backlog->ticks += fpsample_slots_take_due(&ticker->slots, now_ns);
}

/* A span of time as records hold it. */
static inline u32 fpsample_saturate_ns(u64 span_ns)
{
	return min_t(u64, span_ns, U32_MAX);
}

#endif
