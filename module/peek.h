/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the current task's memory from any context with interrupts off, without a fault or a lock. */
#ifndef FPSAMPLE_PEEK_H
#define FPSAMPLE_PEEK_H

#include <linux/types.h>

struct mm_struct;

/* Returns how many bytes it copied. It stops at a page that is not in memory, or is a huge one. */
size_t fpsample_peek(char *to, struct mm_struct *mm, unsigned long from, size_t size);

#endif
