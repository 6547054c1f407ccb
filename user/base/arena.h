/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Many small allocations that never move and are freed together. All zeroes is an empty arena. */
#ifndef FPSTAT_BASE_ARENA_H
#define FPSTAT_BASE_ARENA_H

#include "base/types.h"

struct arena {
	struct arena_block *newest;
	size_t left;
	size_t bytes; /* held in all */
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);
char *arena_strndup(struct arena *arena, const char *string, size_t length);
/* Frees everything, and leaves the arena empty and usable. */
void arena_clear(struct arena *arena);

#endif
