/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the words of a record into named frames, once for each distinct stack. */
#ifndef FPSTAT_SOURCE_LIVE_STACKS_H
#define FPSTAT_SOURCE_LIVE_STACKS_H

#include "base/table.h"
#include "event/event.h"
#include "source/live/names.h"

/* Start with @names set, and the rest zero. */
struct stacks {
	struct names *names;
	/* private */
	struct table known; /* by their words */
	u32 batch;
};

/* The result holds until the next call. */
const struct stack *stacks_find(struct stacks *stacks, const __u64 *words, u32 count, u8 end);
/* Forgets all stacks, and frees their memory. */
void stacks_flush(struct stacks *stacks);
/* Lets fleeting names go. */
void stacks_end_batch(struct stacks *stacks);

#endif
