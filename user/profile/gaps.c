// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/gaps.h"

static void add_entry(struct table *sums, const struct profile_entry *entry,
		      const struct function *marker)
{
	for (const struct path *path = entry->key->path; path->caller; path = path->caller) {
		const char *module = path->function->module;
		struct gap *gap;

		if (path->caller->function != marker || !path->function->is_user || !*module)
			continue;
		gap = table_intern(sums, &module, sizeof(module), sizeof(*gap), NULL);
		if (gap->last_entry != entry)
			*gap = (struct gap){ module, gap->weight + entry->weight, entry };
	}
}

static int by_weight(const void *first, const void *second)
{
	const struct gap *a = first, *b = second;

	return compare(b->weight, a->weight) ?: strcmp(a->module, b->module);
}

struct gaps gaps_rank(const struct profile *profile)
{
	const struct function *marker = symbol_for_marker(MARKER_GAP)->function;
	struct table sums __cleanup(table_clear) = {};
	struct gaps gaps = {};
	const struct gap *sum;

	if (!profile->guessed)
		return gaps;
	vector_for_each(entry, &profile->entries)
		add_entry(&sums, *entry, marker);
	table_for_each(sum, &sums)
		*vector_add(&gaps.list) = *sum;
	vector_sort(&gaps.list, by_weight);
	return gaps;
}
