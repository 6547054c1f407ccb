// SPDX-License-Identifier: GPL-2.0-or-later
#include "user_walk.h"

#define REGS_WORDS (sizeof(struct fpsample_user_regs) / sizeof(__u64))
#define MAX_FRAME_OFFSET (16 << 20)
/* Go keeps its record just below the SP. */
#define BELOW_SP 8

/* Not an end: the walk goes on. */
#define GO_ON ((enum fpsample_end)0xff)

/* A pointer to data may have a tag in its top byte, but is never signed. */
static __always_inline __u64 untagged(__u64 pointer)
{
	return pointer << 8 >> 8;
}

/* The word must not cross a page. */
static __always_inline bool read_word(struct fpsample_user_walk *walk, __u64 address, __u64 *word)
{
	__u64 start = address & -walk->page_size;

	if (start != walk->page_start || !walk->page) {
		walk->page = walk->map(walk, start);
		walk->page_start = start;
		if (!walk->page)
			return false;
	}
	fpsample_load(word, walk->page + (address - start), failure);
	return true;
failure:
	return false;
}

static bool holds(struct fpsample_user_walk *walk, __u64 address, __u64 wanted)
{
	__u64 word;

	return read_word(walk, address, &word) && word == wanted;
}

/* The vDSO's trampoline is not mapped in before its first use. A C library may have its own. */
static bool is_trampoline(struct fpsample_user_walk *walk, __u64 address)
{
	if (fpsample_stack_holds(&walk->vdso, address, sizeof(__u64)))
		return true;
	return !(address % 4) && (address & (walk->page_size - 1)) <= walk->page_size - 8 &&
	       holds(walk, address, FPSAMPLE_SIGRETURN_CODE);
}

/* Whether a function that returns to @address is a handler, with a signal frame below walk->fp. */
static __always_inline bool returns_from_signal(struct fpsample_user_walk *walk, __u64 address)
{
	return walk->fp >= walk->floor + FPSAMPLE_SIGNAL_RECORD_OFFSET && !(walk->fp % 16) &&
	       is_trampoline(walk, address);
}

static void put_regs(struct fpsample_user_walk *walk, const struct fpsample_unwind_regs *regs)
{
	__u64 sp = untagged(regs->sp);

	walk->fp = untagged(regs->fp);
	walk->floor = sp - BELOW_SP;
	*walk->out++ = regs->pc;
	*walk->out++ = regs->lr & walk->address_mask;
	*walk->out++ =
		walk->fp - walk->floor < MAX_FRAME_OFFSET ? walk->fp - sp : FPSAMPLE_FAR_FRAME;
}

/* False if they are not in the usual place, which a frame with very wide vectors outgrows. */
static bool read_signal_regs(struct fpsample_user_walk *walk, __u64 link,
			     struct fpsample_unwind_regs *regs)
{
	__u64 frame = walk->fp - FPSAMPLE_SIGNAL_RECORD_OFFSET;
	__u64 at = frame + FPSAMPLE_SIGNAL_REGS_OFFSET;

	return holds(walk, frame + FPSAMPLE_SIGNAL_MAGIC_OFFSET, FPSAMPLE_SIGNAL_MAGIC) &&
	       read_word(walk, at, &regs->fp) && regs->fp == link &&
	       read_word(walk, at + 8, &regs->lr) && read_word(walk, at + 16, &regs->sp) &&
	       read_word(walk, at + 24, &regs->pc);
}

/*
 * The kernel's record at walk->fp lacks the interrupted PC. The chain may change stacks here, and
 * so even loop; but each round writes a word, and the room ends it. Sets @link to the new x30.
 */
static enum fpsample_end cross_signal(struct fpsample_user_walk *walk, __u64 *link)
{
	struct fpsample_unwind_regs regs;
	__u64 next_fp;

	if (walk->out_end - walk->out < (long)(1 + REGS_WORDS))
		return FPSAMPLE_END_DEPTH;
	if (!read_word(walk, walk->fp, &next_fp))
		return FPSAMPLE_END_UNREADABLE;
	if (read_signal_regs(walk, next_fp, &regs)) {
		*walk->out++ = FPSAMPLE_MARK_SIGNAL;
		put_regs(walk, &regs);
		*link = regs.lr & walk->address_mask;
	} else {
		*walk->out++ = FPSAMPLE_MARK_GAP;
		walk->fp = untagged(next_fp);
		walk->floor = walk->fp;
		*link = 0;
	}
	return GO_ON;
}

static __always_inline bool is_return_address(__u64 word)
{
	return word > FPSAMPLE_MARK_MAX && !(word % 4);
}

/* Consumes one record, and raises the floor. Sets @link to the address that it returns to. */
static __always_inline enum fpsample_end step(struct fpsample_user_walk *walk, __u64 *link)
{
	__u64 fp = walk->fp, next_fp;

	if (!fp)
		return FPSAMPLE_END_COMPLETE;
	if (fp % 8)
		return FPSAMPLE_END_MISALIGNED;
	if (fp < walk->floor)
		return FPSAMPLE_END_DESCENDS;
	if (!read_word(walk, fp, &next_fp) || !read_word(walk, fp + 8, link))
		return FPSAMPLE_END_UNREADABLE;
	*link &= walk->address_mask;
	if (!is_return_address(*link))
		return *link || next_fp ? FPSAMPLE_END_NO_RECORD : FPSAMPLE_END_COMPLETE;
	if (walk->out >= walk->out_end)
		return FPSAMPLE_END_DEPTH;
	*walk->out++ = *link;
	walk->floor = fp + sizeof(struct fpsample_frame_record);
	walk->fp = untagged(next_fp);
	return GO_ON;
}

/*
 * After a step, does what further steps would for as long as nothing is unusual: each record is on
 * the same page, and too near the last one for a signal frame to lie between.
 */
static __always_inline void skim(struct fpsample_user_walk *walk, __u64 *link)
{
	const __u64 start = walk->page_start, mask = walk->address_mask;
	const __u64 last = start + walk->page_size - sizeof(struct fpsample_frame_record);
	__u64 *out = walk->out, *out_end = walk->out_end, fp = walk->fp, floor = walk->floor;
	const char *page = walk->page;

	while (fp - floor < FPSAMPLE_SIGNAL_RECORD_OFFSET && fp <= last && !(fp % 8) &&
	       out < out_end) {
		__u64 next_fp, address;

		fpsample_load(&next_fp, page + (fp - start), done);
		fpsample_load(&address, page + (fp - start) + 8, done);
		address &= mask;
		if (!is_return_address(address))
			break;
		*out++ = *link = address;
		floor = fp + sizeof(struct fpsample_frame_record);
		fp = untagged(next_fp);
	}
done:
	walk->out = out;
	walk->fp = fp;
	walk->floor = floor;
}

enum fpsample_end fpsample_user_walk(struct fpsample_user_walk *walk,
				     const struct fpsample_unwind_regs *regs)
{
	__u64 link = regs->lr & walk->address_mask;
	enum fpsample_end end;

	put_regs(walk, regs);
	do {
		if (returns_from_signal(walk, link)) {
			end = cross_signal(walk, &link);
			continue;
		}
		end = step(walk, &link);
		if (end == GO_ON)
			skim(walk, &link);
	} while (end == GO_ON);
	return end;
}
