/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Vectors that are kept in order. */
#ifndef FPSTAT_BASE_SORTED_H
#define FPSTAT_BASE_SORTED_H

#include <string.h>

#include "base/memory.h"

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
