// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/chain.h"

struct chain chain_of(const struct profile_entry *entry, enum group root)
{
	const struct profile_key *key = entry->key;
	const char *marker = state_marker(key->context, key->masked);
	struct chain chain = { .path = key->path,
			       .weight = entry->weight,
			       .squares = entry->squares };

	if (marker)
		chain.marker = symbol_for_marker(marker)->function;
	if (root != GROUP_FUNCTION && (root != GROUP_TASK || *profile_key_task(key)))
		chain.root = subject_of_key(root, key);
	return chain;
}

struct subject chain_pop(struct chain *chain)
{
	struct subject link = chain->root;

	if (chain->marker) {
		link = subject_of_function(take(chain->marker));
	} else if (chain->path) {
		link = subject_of_function(chain->path->function);
		chain->path = chain->path->caller;
	} else {
		chain->root = (struct subject){};
	}
	return link;
}

/* Of two of equal weight, the one with the earlier names, from the inside out, is first. */
static int by_weight(const void *a, const void *b)
{
	static const struct subject end = { .name = "all" };
	struct chain x = **(struct chain *const *)a, y = **(struct chain *const *)b;
	int order = compare(y.weight, x.weight);

	while (!order) {
		struct subject p = chain_pop(&x), q = chain_pop(&y);

		order = subject_compare(p.name ? &p : &end, q.name ? &q : &end);
		if (!p.name || !q.name)
			return order ?: compare(!!p.name, !!q.name);
	}
	return order;
}

static void add_chain(struct chains *chains, struct chain chain)
{
	const void *key[] = { chain.marker, chain.path, chain.root.name };
	bool added;
	struct chain *sum = table_intern(&chains->table, key, sizeof(key), sizeof(*sum), &added);

	if (added)
		*vector_add(&chains->list) = sum;
	chain.weight += sum->weight;
	chain.squares += sum->squares;
	*sum = chain;
}

struct chains *chains_create(const struct profile *profile, struct subject focus, enum group root)
{
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->profile = profile;
	vector_for_each(entry, &profile->entries)
		if ((*entry)->weight && subject_covers(&focus, (*entry)->key))
			add_chain(chains, chain_of(*entry, root));
	vector_sort(&chains->list, by_weight);
	return chains;
}

void chains_destroy(struct chains *chains)
{
	table_clear(&chains->table);
	free(chains->list.items);
	free(chains);
}

bool chains_hold(const struct chains *chains, const struct chain *other)
{
	const void *key[] = { other->marker, paths_find(&chains->profile->paths, other->path),
			      other->root.name };

	return table_find(&chains->table, key, sizeof(key));
}
