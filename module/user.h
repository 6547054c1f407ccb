/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds the current task's user stack to a record. Interrupts must be off. */
#ifndef FPSAMPLE_USER_H
#define FPSAMPLE_USER_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include "writer.h"

/* A process's workers, such as io_uring's, have its memory, but never ran its code. */
static inline bool fpsample_wants_user(const struct fpsample_writer *writer)
{
	return unlikely(writer->flags & FPSAMPLE_CONFIG_USER) && !(current->flags & PF_KTHREAD) &&
	       user_mode(task_pt_regs(current));
}

/* Writes a struct fpsample_user and its words at @out, and returns their end. */
void *fpsample_capture_user(struct fpsample_user *out, const struct fpsample_writer *writer);

#endif
