/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tracker knows, and how it finds a thread and delivers its delay. For its own files. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_STATE_H
#define FPSTAT_SOURCE_LIVE_DELAYS_STATE_H

#include "source/live/delays/story.h"

/*
 * Besides each thread's longest, delays from this length on are notable while there is credit. Each
 * step earns one, which is about a tenth of what the step itself takes to read.
 */
#define NOTABLE_NS (50 * NSEC_PER_USEC)
#define MOMENT_CREDIT 4
#define PART_CREDIT 50
#define MAX_CREDIT 100000

/* A wait for a lock that keeps its CPU. */
struct spin {
	u64 lock; /* 0 for none */
	u8 type;
	struct moment start;
};

struct cpu {
	u32 arrival;	    /* the thread whose delay has just ended here, or 0 */
	u64 blind_until_ns; /* its steps are lost until then */
	struct spin spins[LEVEL_HARDIRQ + 1];
};

struct tracker {
	struct sink *sink; /* during a call */
	struct threads *threads;
	struct cpu *cpus;
	u64 first_ns, now_ns;
	u64 blind_until_ns; /* the latest of any CPU's */
	u64 renew_at;	    /* in words of the history */
	s64 credit;
	struct stack no_stack;
	struct history history;
	struct lives lives;
	struct story story;
	struct actors actors;
};

struct life *tracker_meet(struct tracker *self, const struct fpsample_step_peer *peer);

static inline struct life *tracker_life_of_peer(struct tracker *self,
						const struct fpsample_step_peer *peer)
{
	return lives_find(&self->lives, peer->host_tid) ?: tracker_meet(self, peer);
}

/* For one of FPSAMPLE_DESCRIBED_STEPS that is not the idle task's. */
struct life *tracker_life_of_step(struct tracker *self, const struct fpsample_step *step);

int tracker_deliver(struct tracker *self, const struct task *task, u16 cpu, struct span span,
		    const struct stack *stack, const struct delay *delay);
/* Delivers the sleep of @life on a plain futex, which the wait's waker has just ended. */
int tracker_deliver_futex(struct tracker *self, struct life *life);
/* Delivers the wait of @life, whose end must be set, and forgets it. */
int tracker_finish_wait(struct tracker *self, struct life *life, u8 flags);

#endif
