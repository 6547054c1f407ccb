/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walks AAPCS64 frame records. It reads only inside the stacks that it is given. */
#ifndef FPSAMPLE_UNWIND_H
#define FPSAMPLE_UNWIND_H

#include "portable.h"

/* What is the same for every walk on one kernel. */
struct fpsample_unwind_rules {
	__u64 alignment; /* of a record: 16 in AAPCS64, 8 in the kernel */
	__u64 auth_bits; /* set in each return address, which overwrites its signature */

	/* A return address has @code_bits under @code_mask, and stripped is at least @code_start. */
	__u64 code_mask, code_bits;
	__u64 code_start; /* above FPSAMPLE_MARK_MAX */

	__u64 scan_bytes; /* how far to look for the chain after a break; 0 not to */

	/* An exception leaves a record inside its struct pt_regs. */
	__u64 regs_size;
	__u64 regs_record_offset;
	bool typed_boundaries; /* that record is zero, and a type follows it */
};

/* The end of the registers, as in struct user_pt_regs. */
struct fpsample_unwind_regs {
	__u64 fp, lr, sp, pc;
};

#define FPSAMPLE_REGS_FP_OFFSET (29 * 8)
#define FPSAMPLE_TYPE_PT_REGS 2

struct fpsample_unwind_stack {
	__u64 low, high; /* @high is the first byte beyond it */
};

struct fpsample_walk {
	const struct fpsample_unwind_rules *rules;
	/* The stack that the walk is on, and one that it may move to for good; empty for none. */
	struct fpsample_unwind_stack stack, next_stack;
	__u64 final_fp;	      /* ends the chain, and itself links no higher; 0 in AAPCS64 */
	__u64 *out, *out_end; /* room for at least two words */

	/* private */
	__u64 fp;					/* the next record, not yet checked */
	__u64 floor;					/* no record lies below this on @stack */
	const struct fpsample_unwind_regs *interrupted; /* while @fp is still their x29 */
};

/* Writes the words of struct fpsample_stack at @walk->out, and advances it. */
enum fpsample_end fpsample_unwind(struct fpsample_walk *walk,
				  const struct fpsample_unwind_regs *regs);

struct fpsample_frame_record {
	__u64 link;
	__u64 return_address;
};

static inline const void *fpsample_at(__u64 address)
{
	return (const void *)(uintptr_t)address;
}

/* Never adds to @address, which may be next to 2^64. */
static inline bool fpsample_stack_holds(const struct fpsample_unwind_stack *stack, __u64 address,
					__u64 size)
{
	return address >= stack->low && address <= stack->high && stack->high - address >= size;
}

/* Steps of @alignment in @distance. Odd bytes rotate to the top, and make it huge. */
static inline __u64 fpsample_steps(__u64 distance, __u64 alignment)
{
	int shift = __builtin_ctzll(alignment);

	return distance >> shift | distance << (64 - shift);
}

struct fpsample_stretch {
	__u64 *out;
	__u64 last_fp, next_fp;
	__u64 highest; /* that a record may be */
	__u64 room;    /* fpsample_steps() from @next_fp to that */
};

/* An old boundary repeats the PC of the registers around it, so far below. A typed one has no link. */
static inline __u64 fpsample_boundary_pc_distance(const struct fpsample_unwind_rules *rules)
{
	if (rules->typed_boundaries)
		return 0;
	return rules->regs_record_offset - FPSAMPLE_REGS_FP_OFFSET -
	       offsetof(struct fpsample_unwind_regs, pc);
}

/*
 * Takes the next record, unless it may be a boundary, or its link
 *
 *	link % alignment || link <= next_fp || link > highest
 *
 * One comparison tests all three, since the room shrinks for no such link. test_unwind.c holds the
 * walk to one that spells them out.
 */
static __always_inline bool fpsample_take_plain(const struct fpsample_unwind_rules *rules,
						struct fpsample_stretch *stretch)
{
	const struct fpsample_frame_record *record = fpsample_at(stretch->next_fp);
	const __u64 link = record->link, return_address = record->return_address;
	const __u64 room = fpsample_steps(stretch->highest - link, rules->alignment);
	const __u64 below = fpsample_boundary_pc_distance(rules);
	const __u64 *pc = fpsample_at(stretch->next_fp - below);

	if (unlikely((room >= stretch->room) | (below && return_address == *pc)))
		return false;
	*stretch->out++ = return_address | rules->auth_bits;
	stretch->last_fp = stretch->next_fp;
	stretch->next_fp = link;
	stretch->room = room;
	return true;
}

static __always_inline bool fpsample_take_two(const struct fpsample_unwind_rules *rules,
					      struct fpsample_stretch *stretch)
{
	if (!fpsample_take_plain(rules, stretch))
		return false;
	return fpsample_take_plain(rules, stretch);
}

/*
 * Nearly all of a walk is records whose link climbs within the stack. This follows them from @fp,
 * and stops before the first that might be anything else. It is inline so that a caller whose rules
 * are constant can try it alone, before it sets up a whole walk.
 */
static __always_inline struct fpsample_stretch fpsample_follow_plain(
	const struct fpsample_unwind_rules *rules, struct fpsample_unwind_stack stack, __u64 floor,
	__u64 fp, __u64 *out, const __u64 *out_end)
{
	const __u64 below = fpsample_boundary_pc_distance(rules);
	const __u64 size = sizeof(struct fpsample_frame_record);
	const __u64 highest = (stack.high - size) & -rules->alignment;
	struct fpsample_stretch stretch = { out, 0, fp, highest,
					    fpsample_steps(highest - fp, rules->alignment) };

	if (fp & (rules->alignment - 1) || fp < floor ||
	    !fpsample_stack_holds(&stack, fp - below, below + size))
		return stretch;
	/* Left to unroll it, GCC spends twelve instructions on a record rather than nine. */
	while (out_end - stretch.out >= 4) {
		if (!fpsample_take_two(rules, &stretch))
			return stretch;
		if (!fpsample_take_two(rules, &stretch))
			return stretch;
	}
	while (stretch.out < out_end && fpsample_take_plain(rules, &stretch))
		;
	return stretch;
}

#endif
