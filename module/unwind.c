// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind.h"

/* The most links that one scan follows while it tries candidates. */
#define SCAN_LINKS 512
/* How many of a found chain's first records must be without a rival. */
#define CONTESTED_RECORDS 3

/* Not an end: the walk goes on. */
#define GO_ON ((enum fpsample_end)0xff)

static bool is_code(const struct fpsample_walk *walk, __u64 address)
{
	const struct fpsample_unwind_rules *rules = walk->rules;

	return (address & rules->code_mask) == rules->code_bits &&
	       (address | rules->auth_bits) >= rules->code_start &&
	       !fpsample_stack_holds(&walk->stack, address, 0) &&
	       !fpsample_stack_holds(&walk->next_stack, address, 0);
}

/* Checks that a record may be read at walk->fp, and moves to the next stack if it lies there. */
static enum fpsample_end locate(struct fpsample_walk *walk)
{
	if (walk->fp == walk->final_fp && (walk->fp || !walk->interrupted))
		return FPSAMPLE_END_COMPLETE;
	if (walk->fp & (walk->rules->alignment - 1))
		return FPSAMPLE_END_MISALIGNED;
	if (fpsample_stack_holds(&walk->stack, walk->fp, sizeof(struct fpsample_frame_record)))
		return walk->fp < walk->floor ? FPSAMPLE_END_DESCENDS : GO_ON;
	if (!fpsample_stack_holds(&walk->next_stack, walk->fp,
				  sizeof(struct fpsample_frame_record)))
		return FPSAMPLE_END_OUTSIDE;
	walk->stack = walk->next_stack;
	walk->next_stack = (struct fpsample_unwind_stack){};
	walk->floor = walk->stack.low;
	return GO_ON;
}

/* The interrupted registers, if the located record is that of an exception from the kernel. */
static const struct fpsample_unwind_regs *find_boundary(const struct fpsample_walk *walk)
{
	const struct fpsample_unwind_rules *rules = walk->rules;
	__u64 start = walk->fp - rules->regs_record_offset;
	const struct fpsample_frame_record *record = fpsample_at(walk->fp);
	const struct fpsample_unwind_regs *regs;

	if (!fpsample_stack_holds(&walk->stack, start, rules->regs_size))
		return NULL;
	regs = fpsample_at(start + FPSAMPLE_REGS_FP_OFFSET);
	/* The entry code pushes the registers right below the interrupted SP. */
	if (regs->sp != start + rules->regs_size)
		return NULL;
	if (!rules->typed_boundaries)
		return record->link == regs->fp && record->return_address == regs->pc ? regs : NULL;
	if (record->link || record->return_address)
		return NULL;
	return *(const __u64 *)(record + 1) == FPSAMPLE_TYPE_PT_REGS ? regs : NULL;
}

static void move_to(struct fpsample_walk *walk, const struct fpsample_unwind_regs *regs)
{
	walk->fp = regs->fp;
	walk->floor = regs->sp;
	walk->interrupted = regs;
}

/*
 * Consumes one record; each call raises the floor or changes the stack. Afterwards either
 * walk->interrupted or @return_address tells what the record held.
 */
static enum fpsample_end step(struct fpsample_walk *walk, __u64 *return_address)
{
	enum fpsample_end end = locate(walk);
	const struct fpsample_unwind_regs *regs;
	const struct fpsample_frame_record *record;

	if (end != GO_ON)
		return end;
	regs = find_boundary(walk);
	if (regs) {
		move_to(walk, regs);
		return GO_ON;
	}
	record = fpsample_at(walk->fp);
	if (!is_code(walk, record->return_address))
		return FPSAMPLE_END_NO_RECORD;
	*return_address = record->return_address | walk->rules->auth_bits;
	walk->floor = walk->fp + sizeof(*record);
	walk->fp = record->link;
	walk->interrupted = NULL;
	return GO_ON;
}

static void follow_plain_records(struct fpsample_walk *walk)
{
	struct fpsample_stretch stretch = fpsample_follow_plain(
		walk->rules, walk->stack, walk->floor, walk->fp, walk->out, walk->out_end);

	if (stretch.out == walk->out)
		return;
	walk->out = stretch.out;
	walk->fp = stretch.next_fp;
	walk->floor = stretch.last_fp + sizeof(struct fpsample_frame_record);
	walk->interrupted = NULL;
}

static void put_regs(struct fpsample_walk *walk, const struct fpsample_unwind_regs *regs)
{
	*walk->out++ = regs->pc;
	*walk->out++ = regs->lr | walk->rules->auth_bits;
}

static enum fpsample_end follow_records(struct fpsample_walk *walk)
{
	for (;;) {
		__u64 return_address = 0;
		enum fpsample_end end;

		follow_plain_records(walk);
		end = step(walk, &return_address);
		if (end != GO_ON)
			return end;
		if (walk->out_end - walk->out < (walk->interrupted ? 3 : 1))
			return FPSAMPLE_END_DEPTH;
		if (walk->interrupted) {
			*walk->out++ = FPSAMPLE_MARK_EXCEPTION;
			put_regs(walk, walk->interrupted);
		} else {
			*walk->out++ = return_address;
		}
	}
}

static bool reaches_the_end(const struct fpsample_walk *from, __u64 fp, int *links_left)
{
	struct fpsample_walk walk = *from;
	enum fpsample_end end;
	__u64 return_address;

	walk.fp = fp;
	do {
		end = step(&walk, &return_address);
	} while (end == GO_ON && --*links_left > 0);
	return end == FPSAMPLE_END_COMPLETE;
}

/* Whether another record, between this one and its caller's, names the same caller. */
static bool has_rival(const struct fpsample_walk *walk, __u64 fp, __u64 link)
{
	for (__u64 slot = fp + sizeof(struct fpsample_frame_record);
	     slot < link && slot - fp <= walk->rules->scan_bytes; slot += walk->rules->alignment) {
		const struct fpsample_frame_record *rival = fpsample_at(slot);

		if (rival->link == link && is_code(walk, rival->return_address))
			return true;
	}
	return false;
}

/*
 * Calls that have returned leave records that still link into the live chain. Of two records with
 * one caller at most one is live, and nothing tells which, so resume at that caller. Between two
 * live records even a lone one may be dead, so after a break in mid-chain the first is passed over.
 */
static __u64 skip_doubtful_records(const struct fpsample_walk *walk, __u64 fp)
{
	const __u64 auth_bits = walk->rules->auth_bits;
	__u64 trusted = fp;

	for (int i = 0; i < CONTESTED_RECORDS && fp != walk->final_fp; i++) {
		const struct fpsample_frame_record *record = fpsample_at(fp);

		if (walk->interrupted &&
		    (record->return_address | auth_bits) == (walk->interrupted->lr | auth_bits))
			return fp;
		if (!fpsample_stack_holds(&walk->stack, record->link, sizeof(*record)))
			break;
		if ((!i && !walk->interrupted) || has_rival(walk, fp, record->link))
			trusted = record->link;
		fp = record->link;
	}
	return trusted;
}

/* Looks above the floor for a record from which the chain runs unbroken to its end. */
static bool scan(struct fpsample_walk *walk)
{
	const __u64 alignment = walk->rules->alignment;
	__u64 slot = (walk->floor + alignment - 1) & ~(alignment - 1);
	int links_left = SCAN_LINKS;

	for (__u64 distance = 0; distance < walk->rules->scan_bytes && links_left > 0;
	     distance += alignment, slot += alignment) {
		const struct fpsample_frame_record *record = fpsample_at(slot);

		if (!fpsample_stack_holds(&walk->stack, slot, sizeof(*record)))
			break;
		if (is_code(walk, record->return_address) &&
		    reaches_the_end(walk, slot, &links_left)) {
			walk->fp = skip_doubtful_records(walk, slot);
			return true;
		}
	}
	return false;
}

enum fpsample_end fpsample_unwind(struct fpsample_walk *walk,
				  const struct fpsample_unwind_regs *regs)
{
	enum fpsample_end end;

	put_regs(walk, regs);
	move_to(walk, regs);
	end = follow_records(walk);
	if (end == FPSAMPLE_END_COMPLETE || end == FPSAMPLE_END_DEPTH ||
	    walk->out == walk->out_end || !scan(walk))
		return end;
	*walk->out++ = FPSAMPLE_MARK_GAP;
	return follow_records(walk);
}
