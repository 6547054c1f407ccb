// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* Each block doubles an arena, between these. Every program that is sampled has several. */
#define ARENA_MIN_BLOCK_BYTES ((size_t)1 << 10)
#define ARENA_MAX_BLOCK_BYTES ((size_t)32 << 10)

struct arena_block {
	struct arena_block *older;
	u64 words[];
};

static void *or_exit(void *memory)
{
	if (!memory) {
		fputs("fpstat: out of memory; narrow the input, for example with --time\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return or_exit(reallocarray(memory, count ?: 1, size ?: 1));
}

void *xduplicate(const void *memory, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *string)
{
	return or_exit(strdup(string));
}

char *xvasprintf(const char *format, va_list args)
{
	char *string;

	return or_exit(vasprintf(&string, format, args) < 0 ? NULL : string);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	string = xvasprintf(format, args);
	va_end(args);
	return string;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > arena->left || !arena->newest) {
		size_t usual = min(arena->bytes + ARENA_MIN_BLOCK_BYTES, ARENA_MAX_BLOCK_BYTES);
		size_t bytes = max(size, usual);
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

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = max(needed, *capacity + *capacity / 2 + 8);
	return xreallocarray(items, *capacity, item_size);
}

void *vector_grow_zeroed(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t old_bytes = *capacity * item_size;

	items = vector_grow(items, capacity, needed, item_size);
	memset((char *)items + old_bytes, 0, *capacity * item_size - old_bytes);
	return items;
}
