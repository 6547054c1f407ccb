/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The little that the module reads in arm64 instructions. Plain C, tested on the host. */
#ifndef FPSAMPLE_CODE_H
#define FPSAMPLE_CODE_H

#include "portable.h"

static inline bool fpsample_is_unmask(__u32 instruction)
{
	return (instruction & 0xfffff2ff) == 0xd50342ff || /* msr daifclr, with the I bit */
	       (instruction & 0xffffffe0) == 0xd51b4220;   /* msr daif, Xn */
}

static inline bool fpsample_is_call(__u32 instruction)
{
	return (instruction & 0xfc000000) == 0x94000000 || /* BL */
	       (instruction & 0xfefff000) == 0xd63f0000;   /* BLR, also with authentication */
}

/* Calls and returns too. */
static inline bool fpsample_always_branches(__u32 instruction)
{
	return (instruction & 0x7c000000) == 0x14000000 || /* to a label */
	       (instruction & 0xfe000000) == 0xd6000000;   /* to a register */
}

static inline bool fpsample_may_branch(__u32 instruction)
{
	return (instruction & 0xff000000) == 0x54000000 || /* B.cond */
	       (instruction & 0x7c000000) == 0x34000000;   /* CBZ, TBZ and their opposites */
}

/*
 * How many instructions before @pc an unmasking one stands, from which the code runs straight on to
 * @pc: 1 if it is the last, and 0 if there is none within @reach. The architecture lets a core go
 * on for a while before it takes an interrupt that has been waiting.
 */
static inline __u8 fpsample_unmask_distance(const __le32 *pc, __u32 reach)
{
	for (const __le32 *at = pc - 1; at >= pc - reach; at--) {
		__u32 instruction = le32_to_cpu(*at);

		/* Most are neither a branch nor a system instruction. */
		if (likely((instruction & 0x1c000000) != 0x14000000))
			continue;
		if (fpsample_is_unmask(instruction))
			return pc - at;
		if (!fpsample_always_branches(instruction))
			continue;
		/* Code gets past one that is jumped over, as an unlock's call to preempt is. */
		if (at == pc - reach || !fpsample_may_branch(le32_to_cpu(at[-1])))
			break;
	}
	return 0;
}

#endif
