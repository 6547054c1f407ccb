/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the words of a record into named frames, and remembers the result for its next time.
 *
 * Most of the kernel's stacks differ from an earlier one only in their leaf, the PC and x30. So the
 * leaf and its callers are remembered apart, and a stack is put together by writing the leaf's frames
 * into room ahead of the callers'. test_names.c holds this to the obvious way.
 */
#ifndef FPSTAT_SOURCE_LIVE_STACKS_H
#define FPSTAT_SOURCE_LIVE_STACKS_H

#include "base/cache.h"
#include "event/event.h"
#include "source/live/names.h"
#include "source/live/user/spaces.h"

#define STACKS_SLOT_BITS 13
#define STACKS_BYTES (1 << 20)

struct known_stack {
	u64 id;
	struct frame *frames; /* with room for a leaf's before them */
	u32 depth;
	u32 last_batch; /* for which its names hold */
	u32 shape;
	u64 space_id; /* 0 without user frames */
	u64 words[];
};

struct leaf_key {
	u64 callers_id, pc, link;
};

struct leaf {
	u64 stack_id;
	const struct symbol *function, *caller; /* the latter is NULL unless x30 is a frame */
	u32 last_batch;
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

/* The stacks of a record, whose words adjoin: the kernel's, and then any struct fpsample_user. */
struct raw_stack {
	const __u64 *words;
	u32 count;	  /* of them all */
	u16 kernel_count; /* of the kernel's */
	u8 end;		  /* likewise */
	bool is_outer;	  /* it lacks inner frames, which are the kernel's */
};

static inline struct raw_stack raw_stack_of(const void *record, const struct fpsample_stack *stack,
					    bool has_user)
{
	const __u64 *words = (const void *)((const char *)record + stack->offset);
	const struct fpsample_user *user = (const void *)(words + stack->words);

	return (struct raw_stack){ words, stack->words + (has_user ? 1 + user->words : 0),
				   stack->words, stack->end, false };
}

/* Start with @names and @spaces set, and the rest zero. When its memory is full, it starts afresh. */
struct stacks {
	struct names *names;
	struct spaces *spaces; /* NULL if no record has a user stack */
	bool is_frugal;	       /* few stacks come, so it starts afresh sooner */
	/* private */
	u32 batch;
	size_t used;
	struct stack found;
	CACHE(struct leaf_key, struct leaf, 12) leaves;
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

/* The stack that the process @pid had at @time_ns. The result holds until the next call. */
const struct stack *stacks_find(struct stacks *stacks, struct raw_stack raw, s32 pid, u64 time_ns);

#endif
