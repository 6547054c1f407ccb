/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up the stretches of one delay by cause and culprit. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_BILL_H
#define FPSTAT_SOURCE_LIVE_DELAYS_BILL_H

#include "event/delay.h"
#include "source/live/delays/history.h"

/* With more culprits, the least are counted together by their cause. */
#define BILL_ITEMS 64

struct span {
	u64 from_ns, to_ns;
};

static inline u64 span_ns(struct span span)
{
	return span.to_ns - span.from_ns;
}

/* How well a stack shows what went on during a stretch. */
enum proof {
	PROOF_NONE,
	PROOF_AFTERWARDS, /* where the task then left its CPU */
	PROOF_EDGE,	  /* where it unmasked interrupts, as the stretch began or ended */
	PROOF_SEEN,	  /* at one moment of it */
	PROOF_EXACT,	  /* it is where the section ended */
};

struct item {
	u8 cause;
	const char *marker; /* in place of a culprit, or NULL */
	bool has_culprit;
	struct moment culprit; /* of a lock's holder, only the host_tid */
	u64 place;	       /* tells a task's masked sections apart */
	u64 ns, first_ns;
	struct span longest;
	u64 doing_ns[DOING_COUNT];

	/* Of its stacks, the one that stands for the most time: */
	struct kept_stack stack;
	u64 stack_time_ns;
	u8 stack_kind; /* of the step that it came with */
	u8 proof;
	u64 candidate, lead_ns; /* see item_offer() */
};

/* Start with @count at 0, and @others_ns zeroed. */
struct bill {
	u32 count;
	u64 others_ns[CAUSE_COUNT];
	u8 hints[256]; /* where to look first, by a hash of the culprit; any value will do */
	struct item items[BILL_ITEMS];
};

/* Each returns the item that @span went to, which holds until the next is added. */
struct item *bill_add(struct bill *bill, enum cause cause, const struct moment *culprit,
		      struct span span);
/* For time that nobody is to blame for. @marker may be NULL. */
struct item *bill_add_note(struct bill *bill, enum cause cause, const char *marker,
			   struct span span);
/* Puts the longest first, and leaves at most @count besides those for the others. */
void bill_sort(struct bill *bill, u32 count);

/* Offers the stack of @moment, if it has one, as standing for @length_ns of the item. */
void item_offer(struct item *item, const struct history *history, const struct moment *moment,
		enum proof proof, u64 length_ns);

#endif
