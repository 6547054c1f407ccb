// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/ranking.h"

static struct rank *intern_rank(struct ranking *ranking, struct subject subject)
{
	const void *key = subject_identity(&subject);
	bool added;
	struct rank *rank = table_intern(&ranking->table, &key, sizeof(key), sizeof(*rank), &added);

	if (added) {
		rank->subject = subject;
		*vector_add(&ranking->ranks) = rank;
	}
	return rank;
}

const struct rank *ranking_find(const struct ranking *ranking, const struct subject *subject)
{
	static const struct rank unseen;
	const void *key = subject_identity(subject);

	return table_find(&ranking->table, &key, sizeof(key)) ?: &unseen;
}

static struct rank *rank_of_frame(struct ranking *ranking, const struct function *function)
{
	if (ranking->group == GROUP_FUNCTION)
		return intern_rank(ranking, subject_of_function(function));
	return intern_rank(ranking, subject_of_module(function));
}

static void add_total(struct rank *rank, const struct profile_entry *entry)
{
	if (rank->last_entry == entry)
		return;
	rank->last_entry = entry;
	rank->total += entry->weight;
	rank->total_squares += entry->squares;
	rank->total_idle += entry->key->context == CONTEXT_IDLE ? entry->weight : 0;
}

static void add_self(struct rank *rank, const struct profile_entry *entry)
{
	rank->self.weight += entry->weight;
	rank->self_squares += entry->squares;
	rank->self.by_context[entry->key->context] += entry->weight;
	rank->self.masked += entry->key->masked ? entry->weight : 0;
	add_total(rank, entry);
}

static void add_entry(struct ranking *ranking, const struct profile_entry *entry)
{
	const struct path *path = entry->key->path;

	add_self(intern_rank(ranking, subject_of_key(ranking->group, entry->key)), entry);
	while (group_nests(ranking->group) && (path = path->caller))
		if (path->function->role != ROLE_EXCEPTION && path->function->role != ROLE_SIGNAL)
			add_total(rank_of_frame(ranking, path->function), entry);
}

static int by_self(const void *a, const void *b)
{
	const struct rank *x = *(struct rank *const *)a, *y = *(struct rank *const *)b;

	if (x->self.weight != y->self.weight)
		return compare(y->self.weight, x->self.weight);
	return compare(y->total, x->total) ?: subject_compare(&x->subject, &y->subject);
}

static int by_total(const void *a, const void *b)
{
	const struct rank *x = *(struct rank *const *)a, *y = *(struct rank *const *)b;

	return compare(y->total, x->total) ?: by_self(a, b);
}

void ranking_sort_by_total(struct ranking *ranking)
{
	vector_sort(&ranking->ranks, by_total);
}

struct ranking *ranking_create(const struct profile *profile, struct subject focus,
			       enum group group)
{
	struct ranking *ranking = xcalloc(1, sizeof(*ranking));

	ranking->group = group;
	vector_for_each(entry, &profile->entries)
		if (subject_covers(&focus, (*entry)->key))
			add_entry(ranking, *entry);
	vector_sort(&ranking->ranks, by_self);
	return ranking;
}

void ranking_destroy(struct ranking *ranking)
{
	table_clear(&ranking->table);
	free(ranking->ranks.items);
	free(ranking);
}
