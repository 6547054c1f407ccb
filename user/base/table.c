// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/table.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

/* The slot that holds the key, or the empty one where it belongs. */
static inline struct table_item **find_slot(const struct table *table, const void *key,
					    size_t key_size, u32 hash)
{
	for (size_t at = hash;; at++) {
		struct table_item **slot = &table->slots[at & (table->capacity - 1)];
		const struct table_item *item = *slot;

		if (!item || (item->hash == hash && item->key_size == key_size &&
			      !memcmp(table_key(item->value), key, key_size)))
			return slot;
	}
}

static void grow(struct table *table)
{
	size_t capacity = table->capacity ? 2 * table->capacity : 64;
	struct table_item **slots = xcalloc(capacity, sizeof(struct table_item *));

	for (size_t old = 0; old < table->capacity; old++) {
		size_t at;

		if (!table->slots[old])
			continue;
		for (at = table->slots[old]->hash; slots[at & (capacity - 1)]; at++)
			;
		slots[at & (capacity - 1)] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
}

void *table_intern(struct table *table, const void *key, size_t key_size, size_t value_size,
		   bool *added)
{
	u32 hash = XXH3_64bits(key, key_size);
	struct table_item **slot, *item;

	if (2 * table->count >= table->capacity)
		grow(table);
	slot = find_slot(table, key, key_size, hash);
	if (added)
		*added = !*slot;
	if (*slot)
		return (*slot)->value;

	value_size = (value_size + 7) & ~(size_t)7;
	item = arena_alloc(&table->arena, sizeof(*item) + value_size + key_size + 1);
	item->hash = hash;
	item->key_size = key_size;
	item->value_size = value_size;
	item->index = table->count++;
	memcpy((char *)item->value + value_size, key, key_size);
	*slot = item;
	return item->value;
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
	struct table_item *item;

	if (!table->count)
		return NULL;
	item = *find_slot(table, key, key_size, XXH3_64bits(key, key_size));
	return item ? item->value : NULL;
}

void table_clear(struct table *table)
{
	arena_clear(&table->arena);
	free(table->slots);
	*table = (struct table){};
}
