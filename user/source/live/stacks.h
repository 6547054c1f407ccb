/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the words of a record into named frames, and remembers the result for its next time. */
#ifndef FPSTAT_SOURCE_LIVE_STACKS_H
#define FPSTAT_SOURCE_LIVE_STACKS_H

#include "base/cache.h"
#include "event/event.h"
#include "source/live/names.h"

#define STACKS_SLOT_BITS 14
#define STACKS_BYTES (1 << 20)

struct known_stack {
	struct stack stack;
	u32 last_batch; /* for which its names hold */
	u32 shape;
	u64 words[]; /* then the frames */
};

struct handler_key {
	union {
		const struct symbol *callback;
		u64 whole_word;
	};
	struct fpsample_irq irq;
	char ipi[sizeof(((struct fpsample_handler *)NULL)->ipi)];
};

struct handler_stack {
	struct stack stack;
	struct frame frames[3];
};

/* Start with @names set, and the rest zero. When its memory is full, it starts afresh. */
struct stacks {
	struct names *names;
	/* private */
	u32 batch;
	size_t used;
	CACHE(struct handler_key, struct handler_stack, 8) handlers;
	const struct known_stack *slots[1 << STACKS_SLOT_BITS];
	_Alignas(struct known_stack) char memory[STACKS_BYTES];
};

/* Call when any name may have changed. */
void stacks_flush(struct stacks *stacks);
/* Lets fleeting names go. */
void stacks_end_batch(struct stacks *stacks);

/*
 * No stack can be taken inside a handler, so it gets one made of what is known. Outermost first:
 * MARKER_HARDIRQ, the interrupt, and the timer's callback or the IPI's kind if there is one.
 */
const struct stack *stacks_of_handler(struct stacks *stacks, const struct fpsample_handler *record);

const struct stack *stacks_add(struct stacks *stacks, const __u64 *words, u32 count, u8 end);

static inline u32 stacks_shape(u32 count, u8 end)
{
	return count << 8 | end;
}

/* A few words are enough to choose a slot: stacks that share one only displace each other. */
static inline const struct known_stack **stacks_slot(struct stacks *stacks, const __u64 *words,
						     u32 count)
{
	u64 hash = count;

	if (count)
		hash += words[0] + 3 * words[count / 4] + 5 * words[count / 2];
	return &stacks->slots[(u32)hash * 0x9e3779b1U >> (32 - STACKS_SLOT_BITS)];
}

/* The result holds until the next call. */
static inline const struct stack *stacks_find(struct stacks *stacks, const __u64 *words, u32 count,
					      u8 end)
{
	const struct known_stack *known = *stacks_slot(stacks, words, count);

	if (likely(known && known->shape == stacks_shape(count, end) &&
		   known->last_batch >= stacks->batch &&
		   !memcmp(known->words, words, count * sizeof(*words))))
		return &known->stack;
	return stacks_add(stacks, words, count, end);
}

#endif
