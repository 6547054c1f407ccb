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
	__u64 final_fp;	      /* a link to here ends the chain; 0 in AAPCS64 */
	__u64 *out, *out_end; /* room for at least two words */

	/* private */
	__u64 fp;					/* the next record, not yet checked */
	__u64 floor;					/* no record lies below this on @stack */
	const struct fpsample_unwind_regs *interrupted; /* while @fp is still their x29 */
};

/* Writes the words of struct fpsample_stack at @walk->out, and advances it. */
enum fpsample_end fpsample_unwind(struct fpsample_walk *walk,
				  const struct fpsample_unwind_regs *regs);

#endif
