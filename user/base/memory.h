/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that succeeds or ends the program, scoped clean-up, arenas and growing arrays. */
#ifndef FPSTAT_BASE_MEMORY_H
#define FPSTAT_BASE_MEMORY_H

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/types.h"

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
void *xduplicate(const void *memory, size_t size);
char *xstrdup(const char *string);
char *xasprintf(const char *format, ...) __printf(1, 2);
char *xvasprintf(const char *format, va_list args) __printf(1, 0);

#define __cleanup(function) __attribute__((cleanup(function)))

/* Lets "type name __scoped(destroy) = ...;" call destroy(name), unless NULL, at the scope's end. */
#define DEFINE_SCOPED(type, destroy)                       \
	static inline void destroy##_scoped(type *pointer) \
	{                                                  \
		if (*pointer)                              \
			destroy(*pointer);                 \
	}
#define __scoped(destroy) __cleanup(destroy##_scoped)

static inline void free_scoped(void *pointer)
{
	free(*(void **)pointer);
}
#define __free __cleanup(free_scoped)

/* Moves a pointer out of its scoped variable. */
#define take(pointer)                         \
	({                                    \
		__auto_type taken_ = pointer; \
		pointer = NULL;               \
		taken_;                       \
	})

/* Many small allocations that never move and are freed together. All zeroes is an empty arena. */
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

/* A growing array. All zeroes is an empty one, and free(items) ends it. */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* These return @items with room for @needed. */
void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
void *vector_grow_zeroed(void *items, size_t *capacity, size_t needed, size_t item_size);

#define vector_make_room(vector, needed, grow)                                               \
	((size_t)(needed) > (vector)->capacity ?                                             \
		 (void)((vector)->items = grow((vector)->items, &(vector)->capacity, needed, \
					       sizeof(*(vector)->items))) :                  \
		 (void)0)
/* Zeroes the room that it adds. To rely on that, grow the vector in no other way. */
#define vector_reserve(vector, needed) vector_make_room(vector, needed, vector_grow_zeroed)
/*
 * Adds a zeroed item and returns its address, which holds until the vector next grows. The spare room
 * is left untouched, so that it takes no memory.
 */
#define vector_add(vector)                                                              \
	({                                                                              \
		vector_make_room(vector, (vector)->count + 1, vector_grow);             \
		memset(&(vector)->items[(vector)->count], 0, sizeof(*(vector)->items)); \
		&(vector)->items[(vector)->count++];                                    \
	})
#define vector_for_each(item, vector)                                                              \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)
#define vector_sort(vector, order)                                                          \
	((vector)->count ?                                                                  \
		 qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), order) : \
		 (void)0)

/* By bisection, the index of the first @item of which @comes_before is false, or the count. */
#define vector_partition(item, vector, comes_before)                  \
	({                                                            \
		size_t low_ = 0, high_ = (vector)->count;             \
		while (low_ < high_) {                                \
			size_t middle_ = low_ + (high_ - low_) / 2;   \
			__auto_type item = &(vector)->items[middle_]; \
			if (comes_before)                             \
				low_ = middle_ + 1;                   \
			else                                          \
				high_ = middle_;                      \
		}                                                     \
		low_;                                                 \
	})

/* Replaces @removed items from index @at on with room for @added. Returns the address of that. */
#define vector_splice(vector, at, removed, added)                                             \
	({                                                                                    \
		size_t after_ = (vector)->count - (at) - (removed);                           \
		(vector)->count = (at) + (added) + after_;                                    \
		vector_reserve(vector, (vector)->count);                                      \
		memmove((vector)->items + (at) + (added), (vector)->items + (at) + (removed), \
			after_ * sizeof(*(vector)->items));                                   \
		(vector)->items + (at);                                                       \
	})

#endif
