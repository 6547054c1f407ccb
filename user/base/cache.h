/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remembers results in fixed memory. Each key has one slot, and displaces whatever else is there.
 * A key is whole u64 words with no padding, and never all zeroes. All zeroes is an empty cache.
 */
#ifndef FPSTAT_BASE_CACHE_H
#define FPSTAT_BASE_CACHE_H

#include <string.h>

#include "base/types.h"

#define CACHE(key_type, value_type, bits) \
	struct {                          \
		struct {                  \
			key_type key;     \
			value_type value; \
		} slots[1 << (bits)];     \
	}

static inline u64 cache_word(const void *key, size_t index)
{
	u64 word;

	memcpy(&word, (const u64 *)key + index, sizeof(word));
	return word;
}

/* Fibonacci hashing, which spreads consecutive ids evenly. Sizes are constants, so loops unroll. */
static inline size_t cache_index(const void *key, size_t key_size, size_t nr_slots)
{
	u64 hash = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < key_size / sizeof(u64); i++)
		hash = (hash + cache_word(key, i)) * UINT64_C(0x9e3779b97f4a7c15);
	return hash >> (64 - __builtin_ctzl(nr_slots));
}

static inline bool cache_keys_equal(const void *a, const void *b, size_t key_size)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < key_size / sizeof(u64); i++)
		if (cache_word(a, i) != cache_word(b, i))
			return false;
	return true;
}

/* The one slot that can hold the key at @wanted. To fill it, assign its key and its value. */
#define cache_slot(cache, wanted)                                         \
	(&(cache)->slots[cache_index(wanted, sizeof((cache)->slots->key), \
				     ARRAY_SIZE((cache)->slots))])

#define cache_holds(slot, wanted) cache_keys_equal(&(slot)->key, wanted, sizeof((slot)->key))

#define cache_for_each(slot, cache)             \
	for (__auto_type slot = (cache)->slots; \
	     slot < (cache)->slots + ARRAY_SIZE((cache)->slots); slot++)

#define cache_clear(cache) memset(cache, 0, sizeof(*(cache)))

#endif
