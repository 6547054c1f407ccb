/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Interns byte strings, each with a value beside it. Keys are compared whole, so zero the padding
 * of a struct that serves as one. Nothing moves or leaves until table_clear(); where entries come
 * and go, use uthash. All zeroes is an empty table.
 */
#ifndef FPSTAT_BASE_TABLE_H
#define FPSTAT_BASE_TABLE_H

#include "base/memory.h"

struct table_item {
	u32 hash;
	u32 key_size;
	u32 value_size;
	u32 index;   /* in order of insertion, from 0 */
	u64 value[]; /* then the key, and a NUL */
};

struct table {
	struct table_item **slots;
	size_t capacity;
	size_t count;
	struct arena arena;
};

/* Returns the key's value, zeroed if it is new. @added may be NULL. */
void *table_intern(struct table *table, const void *key, size_t key_size, size_t value_size,
		   bool *added);
void *table_find(const struct table *table, const void *key, size_t key_size);
/* Frees everything, and leaves the table empty and usable. */
void table_clear(struct table *table);

static inline struct table_item *table_item_of(const void *value)
{
	return container_of(value, struct table_item, value);
}

/* The table's own copy of the key that belongs to @value. */
static inline const void *table_key(const void *value)
{
	return (const char *)value + table_item_of(value)->value_size;
}

/* Sets @pointer to each value, in no particular order. */
#define table_for_each(pointer, table)                             \
	for (size_t slot_ = 0; slot_ < (table)->capacity; slot_++) \
		if ((table)->slots[slot_] && (pointer = (void *)(table)->slots[slot_]->value))

#endif
