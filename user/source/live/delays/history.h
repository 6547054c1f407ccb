/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each CPU has done lately, in fixed memory. Stacks stay unnamed until one is to blame. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_HISTORY_H
#define FPSTAT_SOURCE_LIVE_DELAYS_HISTORY_H

#include "base/table.h"
#include "base/usual.h"
#include "source/live/stacks.h"

#define HISTORY_MOMENTS (1 << 15) /* of each CPU */
#define HISTORY_WORDS (1 << 19)	  /* of all stacks */
#define MAX_NESTING 4

/* Not a step, but as far as a CPU's history goes for now. */
#define STEP_NOT_YET UINT8_MAX

enum level {
	LEVEL_TASK,
	LEVEL_SOFTIRQ,
	LEVEL_HARDIRQ,
};

struct handler {
	u64 function;
	struct fpsample_irq irq;
	char ipi[sizeof(((struct fpsample_irq *)NULL)->name)];
};

/* What runs on top of a task. */
struct interrupt {
	const struct handler *handler; /* NULL for a softirq, or if its start was not seen */
	u64 callback;
	u64 deadline_ns, latest_ns; /* if that is an hrtimer's */
	bool is_put_off;
};

/* All zeroes is none. */
struct kept_stack {
	u64 position;
	u16 count, kernel_count;
	u8 end;
};

/*
 * A step, and what the CPU ran from the moment before up to it. Both ends of an outermost handler
 * have the stack of the code that it interrupted, if one was taken.
 */
struct moment {
	u64 time_ns;
	struct fpsample_task task;
	u32 host_tid;
	u16 flags;
	u16 cpu;
	u8 kind;
	u8 level;
	u8 vector; /* of a softirq */
	u8 unmask_distance;
	s8 priority;
	const struct handler *handler;
	u64 callback;
	struct kept_stack stack;
};

struct cpu_history {
	struct moment *moments;
	u64 count;		       /* ever; moment n is at n % HISTORY_MOMENTS */
	struct fpsample_step_peer now; /* who runs */
	u64 entered;		       /* the moment at which the outermost handler began */
	u32 depth;		       /* of @handlers */
	u8 vector;
	bool in_softirq;
	struct interrupt softirq, handlers[MAX_NESTING];
};

struct history {
	struct cpu_history *cpus;
	u32 nr_cpus;
	struct usual entry;   /* from a timer's expiry to its interrupt's handler */
	struct usual leaving; /* from a handler's end to the switch, where nothing is in the way */
	/* private */
	struct table handlers;
	__u64 *words;
	u64 nr_words; /* ever, and HISTORY_WORDS more */
};

void history_init(struct history *history, u32 nr_cpus);
void history_deinit(struct history *history);

/* For a step that changes what its CPU runs. The result holds until the next is added. */
const struct moment *history_add(struct history *history, const struct fpsample_step *step);
/* For any other: describes it in @moment, which does not become part of the history. */
void history_observe(struct history *history, const struct fpsample_step *step,
		     struct moment *moment);
/* Gives the tick's stack to the interrupt that brought it. */
void history_add_sample(struct history *history, const struct fpsample_sample *sample);
/* What the step that was observed last on @cpu was made in. NULL for a task's own code. */
const struct interrupt *history_interrupt(const struct history *history, u32 cpu);
/* After a loss. */
void history_forget_interrupts(struct history *history, u32 cpu);

/* The oldest moment that is still known. */
u64 history_oldest(const struct history *history, u32 cpu);
/* The first that is later than @time_ns. It may be the CPU's count, which is STEP_NOT_YET. */
u64 history_find(struct history *history, u32 cpu, u64 time_ns);

/* @index is from history_find(), or later, up to the CPU's count. */
static inline const struct moment *history_at(const struct history *history, u32 cpu, u64 index)
{
	return &history->cpus[cpu].moments[index % HISTORY_MOMENTS];
}

/* It has no words if there was none, or newer ones have taken its place. */
struct raw_stack history_stack(const struct history *history, struct kept_stack kept);
/* Makes @kept as new. */
void history_renew(struct history *history, struct kept_stack *kept);

#endif
