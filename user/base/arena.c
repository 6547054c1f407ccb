// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

#define BLOCK_BYTES ((size_t)32 << 10)

struct arena_block {
	struct arena_block *older;
	u64 words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > arena->left || !arena->newest) {
		size_t bytes = max(size, BLOCK_BYTES);
		struct arena_block *block = xcalloc(1, sizeof(*block) + bytes);

		block->older = arena->newest;
		arena->newest = block;
		arena->left = bytes;
		arena->bytes += bytes;
	}
	arena->left -= size;
	return (char *)arena->newest->words + arena->left;
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), string, length);
}

void arena_clear(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){};
}
