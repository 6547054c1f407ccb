/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the words of a record into named frames, and remembers the result for its next time. */
#ifndef FPSTAT_SOURCE_LIVE_STACKS_H
#define FPSTAT_SOURCE_LIVE_STACKS_H

#include "base/cache.h"
#include "event/event.h"
#include "source/live/names.h"
#include "source/live/user/spaces.h"

#define STACKS_SLOT_BITS 14
#define STACKS_BYTES (1 << 20)
#define STACKS_FRUGAL_BYTES (128 << 10)

struct known_stack {
	struct stack stack;
	u32 last_batch; /* for which its names hold */
	u32 shape;
	u64 space_id; /* 0 without user frames */
	u64 words[];  /* then the frames */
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
	u32 count;	   /* of them all */
	u16 kernel_count;  /* of the kernel's */
	u8 end;		   /* likewise */
	bool is_user_part; /* of a stack that goes on in the kernel */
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
	bool is_frugal;	       /* few stacks come, so it starts afresh after STACKS_FRUGAL_BYTES */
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

const struct stack *stacks_add(struct stacks *stacks, struct raw_stack raw,
			       struct address_space *space);

static inline u32 stacks_shape(struct raw_stack raw)
{
	return raw.count << 20 | raw.is_user_part << 19 | raw.kernel_count << 8 | raw.end;
}

/* A few words are enough to choose a slot: stacks that share one only displace each other. */
static inline const struct known_stack **stacks_slot(struct stacks *stacks, struct raw_stack raw,
						     u64 space_id)
{
	const __u64 *words = raw.words;
	u64 hash = raw.count;

	if (raw.count)
		hash += words[0] + 3 * words[raw.count / 4] + 5 * words[raw.count / 2];
	/* Many a user stack shares those. */
	if (space_id)
		for (u32 i = raw.kernel_count; i < raw.count; i++)
			hash = 7 * hash + words[i];
	return &stacks->slots[(u32)(hash + space_id) * 0x9e3779b1U >> (32 - STACKS_SLOT_BITS)];
}

/* NULL if it has yet to be added. */
static inline const struct stack *stacks_recall(struct stacks *stacks, struct raw_stack raw,
						const struct address_space *space)
{
	u64 space_id = space ? address_space_id(space) : 0;
	const struct known_stack *known = *stacks_slot(stacks, raw, space_id);

	if (likely(known && known->shape == stacks_shape(raw) && known->space_id == space_id &&
		   known->last_batch >= stacks->batch &&
		   !memcmp(known->words, raw.words, raw.count * sizeof(*raw.words))))
		return &known->stack;
	return NULL;
}

/* The stack that the process @pid had at @time_ns. The result holds until the next call. */
static inline const struct stack *stacks_find(struct stacks *stacks, struct raw_stack raw, s32 pid,
					      u64 time_ns)
{
	struct address_space *space;

	if (likely(raw.count == raw.kernel_count))
		return stacks_recall(stacks, raw, NULL) ?: stacks_add(stacks, raw, NULL);
	space = spaces_find(stacks->spaces, pid, time_ns);
	return stacks_recall(stacks, raw, space) ?: stacks_add(stacks, raw, space);
}

#endif
