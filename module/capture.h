/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills in the task and the stack of a record, from this CPU's state. Interrupts must be off. */
#ifndef FPSAMPLE_CAPTURE_H
#define FPSAMPLE_CAPTURE_H

#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include "unwind.h"

static inline void fpsample_capture_task(struct fpsample_task *task)
{
	task->pid = current->tgid;
	task->tid = current->pid;
	memcpy(task->comm, current->comm, sizeof(task->comm));
}

/*
 * Writes up to @depth words at @words, and describes them in @stack. @regs are those of
 * the current task, on its own stack or on the one that this code runs on.
 */
void fpsample_capture_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
			    const struct fpsample_unwind_regs *regs);

static inline const struct fpsample_unwind_regs *fpsample_regs_of(const struct pt_regs *regs)
{
	return (const void *)regs + FPSAMPLE_REGS_FP_OFFSET;
}

/* Whether the instruction before the interrupted one unmasks interrupts. */
static inline bool fpsample_follows_unmask(const struct pt_regs *regs)
{
	u32 instruction;

	/* Only the PC's own page is sure to be mapped, and firmware's code is not ours to read. */
	if (!offset_in_page(regs->pc) || !is_ttbr1_addr(regs->pc))
		return false;
	instruction = le32_to_cpup((const __le32 *)regs->pc - 1);
	return (instruction & 0xfffff2ff) == 0xd50342ff || /* msr daifclr, with the I bit */
	       (instruction & 0xffffffe0) == 0xd51b4220;   /* msr daif, Xn */
}

#endif
