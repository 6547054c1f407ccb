/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills in the task and the stack of a record, from this CPU's state. Interrupts must be off. */
#ifndef FPSAMPLE_CAPTURE_H
#define FPSAMPLE_CAPTURE_H

#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include "code.h"
#include "unwind.h"

void fpsample_capture_ids(struct fpsample_task *task, struct pid_namespace *pid_ns);

/* @pid_ns is NULL for the initial namespace. */
static inline void fpsample_capture_task(struct fpsample_task *task, struct pid_namespace *pid_ns)
{
	task->pid = current->tgid;
	task->tid = current->pid;
	if (unlikely(pid_ns))
		fpsample_capture_ids(task, pid_ns);
	memcpy(task->comm, current->comm, sizeof(task->comm));
}

/*
 * Writes up to @depth words at @words, and describes them in @stack. @regs are those of
 * the current task, on its own stack or on the one that this code runs on.
 */
void fpsample_capture_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
			    const struct fpsample_unwind_regs *regs);

/* The same, but off the task's stack it stops short of the code that was interrupted. */
void fpsample_capture_own_stack(struct fpsample_stack *stack, u64 *words, u32 depth,
				const struct fpsample_unwind_regs *regs);

/* The registers of whoever called the function that this is inlined in. */
static __always_inline struct fpsample_unwind_regs fpsample_caller_regs(void)
{
	const u64 *own_record = __builtin_frame_address(0);

	return (struct fpsample_unwind_regs){
		.fp = own_record[0],
		.sp = (u64)own_record,
		.pc = _RET_IP_,
	};
}

static inline const struct fpsample_unwind_regs *fpsample_regs_of(const struct pt_regs *regs)
{
	return (const void *)regs + FPSAMPLE_REGS_FP_OFFSET;
}

/* fpsample_unmask_distance() for the interrupted kernel code. */
static inline u8 fpsample_capture_distance(const struct pt_regs *regs, u32 reach)
{
	/* Firmware's code is not ours to read, and only the PC's own page is sure to be mapped. */
	if (!is_ttbr1_addr(regs->pc))
		return 0;
	reach = min_t(u32, reach, offset_in_page(regs->pc) / sizeof(__le32));
	return fpsample_unmask_distance((const __le32 *)regs->pc, reach);
}

#endif
