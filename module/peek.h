/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the current task's memory from any context with interrupts off, without a fault or a lock. */
#ifndef FPSAMPLE_PEEK_H
#define FPSAMPLE_PEEK_H

#include <linux/mm_types.h>

/* A user page, where the kernel sees it. Nothing holds it, so read it with a _nofault call. */
struct fpsample_page {
	const void *bytes;
	/* private */
	const pte_t *entry;
	pteval_t frame;
};

/* False unless the task may read the page of @address, and it is ordinary memory that is present. */
bool fpsample_page_find(struct fpsample_page *page, struct mm_struct *mm, unsigned long address);
/* Call after reading. If false, what was read may be somebody else's. */
bool fpsample_page_stayed(const struct fpsample_page *page);

/* Returns how many bytes it copied. It stops at a page that fpsample_page_find() refuses. */
size_t fpsample_peek(char *to, struct mm_struct *mm, unsigned long from, size_t size);

#endif
