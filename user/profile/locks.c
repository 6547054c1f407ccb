// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/locks.h"

static void totals_add(struct lock_totals *totals, u64 length_ns)
{
	totals->count++;
	totals->total_ns += length_ns;
	totals->max_ns = max(totals->max_ns, length_ns);
}

static struct lock *intern_lock(struct locks *locks, const char *name, u8 type)
{
	char *key __free = xasprintf("%c%s", 'A' + type, name);
	struct lock *lock = table_find(&locks->by_name, key, strlen(key));

	if (lock)
		return lock;
	if (locks->list.count >= LOCKS_MAX && strcmp(name, MARKER_OTHERS))
		return intern_lock(locks, MARKER_OTHERS, type);
	lock = table_intern(&locks->by_name, key, strlen(key), sizeof(*lock), NULL);
	lock->name = (const char *)table_key(lock) + 1;
	lock->type = type;
	*vector_add(&locks->list) = lock;
	return lock;
}

static void add_to_key(struct locks *locks, const struct actor *actor)
{
	size_t length = strlen(actor->task.name), words = length / sizeof(uintptr_t) + 1, at;

	*vector_add(&locks->key) = actor->stack.depth << 8 | actor->doing;
	for (u32 i = 0; i < actor->stack.depth; i++)
		*vector_add(&locks->key) = (uintptr_t)actor->stack.frames[i].symbol->function;
	at = locks->key.count;
	strncpy((char *)vector_splice(&locks->key, at, 0, words), actor->task.name,
		words * sizeof(uintptr_t));
}

/* NULL if there is no room for another. */
static struct lock_party *intern_party(struct locks *locks, struct lock_parties *parties,
				       const struct actor *actors, u8 count)
{
	struct lock_party *party;
	size_t size;

	locks->key.count = 0;
	*vector_add(&locks->key) = (uintptr_t)parties;
	for (u8 i = 0; i < count; i++)
		add_to_key(locks, &actors[i]);
	size = locks->key.count * sizeof(*locks->key.items);
	party = table_find(&locks->parties, locks->key.items, size);
	if (party || locks->parties.count >= LOCKS_MAX_STACKS)
		return party;

	party = table_intern(&locks->parties, locks->key.items, size, sizeof(*party), NULL);
	for (; party->nr_actors < count; party->nr_actors++)
		party->actors[party->nr_actors] = actor_copy(&actors[party->nr_actors]);
	*vector_add(&parties->list) = party;
	return party;
}

static void count_waiter(struct locks *locks, struct lock *lock, const struct event *event)
{
	const struct delay *delay = event->delay;
	const struct task *task = event->task;
	struct actor actors[2] = { { .task = { task->id, task->pid, task->tid, task->name, {} },
				     .stack = *event->sample.stack,
				     .priority = delay->priority } };
	bool shows_waker = lock_is_futex(lock->type) && delay->waker;
	struct lock_party *party;

	if (shows_waker)
		actors[1] = *delay->waker;
	party = intern_party(locks, &lock->waiters, actors, 1 + shows_waker);
	if (party)
		totals_add(&party->totals, event->sample.weight);
}

static void count_holder(struct locks *locks, struct lock *lock, const struct delay_part *part)
{
	struct lock_party *party =
		intern_party(locks, &lock->holders, part->chain, part->chain_length);

	if (!party)
		return;
	totals_add(&party->totals, part->ns);
	for (enum doing doing = 0; doing < DOING_COUNT; doing++)
		party->doing_ns[doing] += part->doing_ns[doing];
}

static int locks_put(struct sink *sink, struct event *event)
{
	struct locks *locks = container_of(sink, struct locks, sink);
	const struct delay *delay = event->delay;
	char *name __free = NULL;
	struct lock *lock;

	if (!coverage_take(&locks->coverage, event) || delay->start != START_LOCK)
		return 0;
	if (delay->flags & DELAY_VOID) {
		locks->voided++;
		return 0;
	}
	delay_ask(event, DETAIL_USUAL);
	name = lock_describe(delay, event->sample.stack);
	lock = intern_lock(locks, name, delay->lock_type);
	totals_add(&lock->totals, event->sample.weight);
	lock->unfinished += !!(delay->flags & DELAY_UNFINISHED);
	count_waiter(locks, lock, event);
	for (u32 i = 0; i < delay->nr_parts; i++)
		if (delay->parts[i].cause == CAUSE_LOCK)
			count_holder(locks, lock, &delay->parts[i]);
	return 0;
}

/* Both locks and parties start with their totals. */
static int by_total(const void *first, const void *second)
{
	const struct lock_totals *a = *(void *const *)first, *b = *(void *const *)second;

	return compare(b->total_ns, a->total_ns) ?:
		       compare(table_item_of(a)->index, table_item_of(b)->index);
}

void locks_sort(struct locks *locks)
{
	vector_sort(&locks->list, by_total);
	vector_for_each(lock, &locks->list) {
		vector_sort(&(*lock)->waiters.list, by_total);
		vector_sort(&(*lock)->holders.list, by_total);
	}
}

void locks_init(struct locks *locks)
{
	*locks = (struct locks){ .sink.put = locks_put };
}

void locks_deinit(struct locks *locks)
{
	struct lock_party *party;

	table_for_each(party, &locks->parties)
		for (u8 i = 0; i < party->nr_actors; i++)
			actor_free(&party->actors[i]);
	vector_for_each(lock, &locks->list) {
		free((*lock)->waiters.list.items);
		free((*lock)->holders.list.items);
	}
	free(locks->list.items);
	free(locks->key.items);
	table_clear(&locks->by_name);
	table_clear(&locks->parties);
	coverage_clear(&locks->coverage);
}
