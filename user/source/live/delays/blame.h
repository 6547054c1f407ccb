/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules that turn a span of one CPU's history into causes, which docs/why.md gives in words. Each
 * function puts all of its span on the bill. Time goes to a cause only on evidence.
 */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_BLAME_H
#define FPSTAT_SOURCE_LIVE_DELAYS_BLAME_H

#include "source/live/delays/bill.h"

struct inquiry {
	struct history *history;
	struct stacks *stacks;
	u64 moments; /* that have been looked at: a measure of the work */
};

/* A thread's place in a CPU's queue. */
struct claim {
	u32 cpu;
	s8 priority;	   /* PRIORITY_NONE if it is not known who waited */
	bool is_noticed;   /* the CPU knew from the start that it had to switch */
	bool is_throttled; /* from the start */
	bool is_granted;   /* it got the CPU at the end */
};

/* An interrupt was due on @cpu throughout @span. */
void blame_interrupt(struct inquiry *inquiry, struct bill *bill, u32 cpu, struct span span);
/* A timer was due. Its callback woke the thread at @waker, which is the end of @span. */
void blame_timer(struct inquiry *inquiry, struct bill *bill, const struct moment *waker,
		 u64 latest_ns, bool is_put_off, struct span span);
void blame_queue(struct inquiry *inquiry, struct bill *bill, const struct claim *claim,
		 struct span span);
/* The scheduler alone was at work. */
void blame_scheduler(struct inquiry *inquiry, struct bill *bill, struct span span);

/* Offers @item the stacks that were taken of its culprit, which ran on @cpu during @span. */
void blame_find_stacks(struct inquiry *inquiry, struct item *item, u32 cpu, struct span span);

#endif
