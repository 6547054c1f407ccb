// SPDX-License-Identifier: GPL-2.0-only
#include "capture.h"

#include <linux/sizes.h>

#include "compat.h"

static_assert(offsetof(struct pt_regs, regs[29]) == FPSAMPLE_REGS_FP_OFFSET);
static_assert(offsetof(struct pt_regs, pc) ==
	      FPSAMPLE_REGS_FP_OFFSET + offsetof(struct fpsample_unwind_regs, pc));

static const struct fpsample_unwind_rules kernel_rules = {
	.alignment = 8,
	/* All code lies in the top of the address space, even with 52 bits. */
	.auth_bits = GENMASK_ULL(63, VA_BITS_MIN),
	/* A signature leaves bit 55 alone. */
	.code_mask = BIT_ULL(55) | 3,
	.code_bits = BIT_ULL(55),
	.code_start = MODULES_VADDR,
	.scan_bytes = SZ_2K,
	.regs_size = sizeof(struct pt_regs),
	.regs_record_offset = offsetof(struct pt_regs, stackframe),
	.typed_boundaries = FPSAMPLE_TYPED_BOUNDARIES,
};

void fpsample_capture_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
			    const struct fpsample_unwind_regs *regs)
{
	u64 task_low = (u64)task_stack_page(current);
	struct fpsample_walk walk = {
		.rules = &kernel_rules,
		.stack = { task_low, task_low + THREAD_SIZE },
		.final_fp = (u64)&task_pt_regs(current)->stackframe,
		.out = words,
		.out_end = words + depth,
	};

	/*
	 * An exception changes stacks only to leave the task's. So code that was elsewhere shares
	 * its stack with us: the IRQ stack, whose address is not exported, or EFI's. VMAP_STACK
	 * aligns both to their size.
	 */
	if (unlikely(regs->sp - task_low > THREAD_SIZE)) {
		walk.next_stack = walk.stack;
		walk.stack.low = round_down(current_stack_pointer, IRQ_STACK_SIZE);
		walk.stack.high = walk.stack.low + IRQ_STACK_SIZE;
	}
	stack->end = fpsample_unwind(&walk, regs);
	stack->words = walk.out - words;
}
