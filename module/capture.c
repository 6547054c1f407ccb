// SPDX-License-Identifier: GPL-2.0-only
#include "capture.h"

#include <linux/pid.h>
#include <linux/sched/signal.h>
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

void fpsample_capture_ids(struct fpsample_task *task, struct pid_namespace *pid_ns)
{
	/* The idle task is 0 in every namespace. */
	if (is_idle_task(current))
		return;
	/* With interrupts off, no struct pid can be freed. */
	task->pid = pid_nr_ns(task_tgid(current), pid_ns) ?: FPSAMPLE_NO_PID;
	task->tid = pid_nr_ns(task_pid(current), pid_ns) ?: FPSAMPLE_NO_PID;
}

static struct fpsample_unwind_stack task_stack(void)
{
	u64 low = (u64)task_stack_page(current);

	return (struct fpsample_unwind_stack){ low, low + THREAD_SIZE };
}

/*
 * An exception changes stacks only to leave the task's. So code that was elsewhere shares its stack
 * with us: the IRQ stack, whose address is not exported, or EFI's. VMAP_STACK aligns both to their
 * size.
 */
static struct fpsample_unwind_stack other_stack(void)
{
	u64 low = round_down(current_stack_pointer, IRQ_STACK_SIZE);

	return (struct fpsample_unwind_stack){ low, low + IRQ_STACK_SIZE };
}

static u64 final_record(void)
{
	return (u64)&task_pt_regs(current)->stackframe;
}

static noinline void capture_any_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
				       const struct fpsample_unwind_regs *regs)
{
	struct fpsample_walk walk = {
		.rules = &kernel_rules,
		.stack = task_stack(),
		.final_fp = final_record(),
		.out = words,
		.out_end = words + depth,
	};

	if (!fpsample_stack_holds(&walk.stack, regs->sp, 0)) {
		walk.next_stack = walk.stack;
		walk.stack = other_stack();
	}
	stack->end = fpsample_unwind(&walk, regs);
	stack->words = walk.out - words;
}

static void finish_plain(struct fpsample_stack *stack, u64 *words, const u64 *end,
			 const struct fpsample_unwind_regs *regs)
{
	words[0] = regs->pc;
	words[1] = regs->lr | kernel_rules.auth_bits;
	stack->end = FPSAMPLE_END_COMPLETE;
	stack->words = end - words;
}

void fpsample_capture_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
			    const struct fpsample_unwind_regs *regs)
{
	struct fpsample_stretch plain = fpsample_follow_plain(&kernel_rules, task_stack(), regs->sp,
							      regs->fp, words + 2, words + depth);

	if (likely(plain.next_fp == final_record()))
		finish_plain(stack, words, plain.out, regs);
	else
		capture_any_stack(stack, words, depth, regs);
}

void fpsample_capture_own_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
				const struct fpsample_unwind_regs *regs)
{
	const struct fpsample_unwind_stack task = task_stack();
	struct fpsample_stretch plain;

	if (fpsample_stack_holds(&task, regs->sp, 0)) {
		fpsample_capture_stack(stack, words, depth, regs);
		return;
	}
	plain = fpsample_follow_plain(&kernel_rules, other_stack(), regs->sp, regs->fp, words + 2,
				      words + depth);
	finish_plain(stack, words, plain.out, regs);
	if (plain.out == words + depth)
		stack->end = FPSAMPLE_END_DEPTH;
}
