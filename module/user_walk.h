/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walks a user task's frame records and signal frames. Any word may be a lie, or change meanwhile. */
#ifndef FPSAMPLE_USER_WALK_H
#define FPSAMPLE_USER_WALK_H

#include "unwind.h"

/* A signal frame of the usual size, counted from its start; see arch/arm64/kernel/signal.c. */
#define FPSAMPLE_SIGNAL_REGS_OFFSET (312 + FPSAMPLE_REGS_FP_OFFSET)
#define FPSAMPLE_SIGNAL_MAGIC_OFFSET 592
#define FPSAMPLE_SIGNAL_RECORD_OFFSET 4688
#define FPSAMPLE_SIGNAL_MAGIC 0x0000021046508001ULL   /* FPSIMD_MAGIC, and the size of its block */
#define FPSAMPLE_SIGRETURN_CODE 0xd4000001d2801168ULL /* mov x8, #__NR_rt_sigreturn; svc #0 */

struct fpsample_user_walk {
	/* Where the page at @start can be read until the next call, or NULL. */
	const void *(*map)(struct fpsample_user_walk *walk, __u64 start);
	__u64 page_size;
	__u64 address_mask; /* leaves out a return address's signature */
	struct fpsample_unwind_stack vdso;
	__u64 *out, *out_end; /* there is room for the registers, whatever @out_end says */

	/* private */
	__u64 page_start;
	const char *page;
	__u64 fp;    /* the next record, not yet checked */
	__u64 floor; /* no record lies below this */
};

/* Writes the words of struct fpsample_user at @walk->out, and advances it. */
enum fpsample_end fpsample_user_walk(struct fpsample_user_walk *walk,
				     const struct fpsample_unwind_regs *regs);

#endif
