// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/twins.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"
#include "event/symbol.h"

struct namesake {
	u32 hash; /* of the name without clone suffixes */
	u32 index;
};

static int by_hash_then_address(const void *first, const void *second)
{
	const struct namesake *a = first, *b = second;

	return compare(a->hash, b->hash) ?: compare(a->index, b->index);
}

bool twins_share_base(const char *a, const char *b)
{
	size_t length = symbol_base_length(a);

	return length == symbol_base_length(b) && !memcmp(a, b, length);
}

/* @earlier are the @count names before @name that may have its base, in order. */
static u16 find_number(const char *name, const struct namesake *earlier, size_t count,
		       const char *const *names, const u16 *numbers)
{
	const u16 *nearest = NULL;

	while (count--) {
		u32 other = earlier[count].index;

		if (!twins_share_base(names[other], name))
			continue;
		nearest = nearest ?: &numbers[other];
		if (numbers[other] != *nearest)
			break;
		if (!strcmp(names[other], name))
			return *nearest + 1;
	}
	return nearest ? *nearest : 0;
}

u16 *twins_number(const char *const *names, size_t count)
{
	struct namesake *order __free = xcalloc(count, sizeof(*order));
	u16 *numbers = xcalloc(count, sizeof(*numbers));
	size_t first = 0;

	for (size_t i = 0; i < count; i++)
		order[i] =
			(struct namesake){ XXH3_64bits(names[i], symbol_base_length(names[i])), i };
	qsort(order, count, sizeof(*order), by_hash_then_address);
	for (size_t i = 0; i < count; i++) {
		u32 index = order[i].index;

		if (order[i].hash != order[first].hash)
			first = i;
		numbers[index] =
			find_number(names[index], order + first, i - first, names, numbers);
	}
	return numbers;
}
