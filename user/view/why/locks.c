// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/why/locks.h"

#include "base/units.h"
#include "view/why/words.h"

#define FRAMES_INDENT 12

/* A lock's stacks take many lines, so it counts as several rows, and so does each of them. */
static size_t blocks_in(size_t rows)
{
	return (rows - 1) / 4 + 1;
}

static void list_totals(struct listing *listing, const struct lock_totals *totals)
{
	listing_line(listing, "%8s %8" PRIu64 " %8s  ", format_duration(totals->total_ns).text,
		     totals->count, format_duration(totals->max_ns).text);
}

/* Most futexes are not locks, and their sleepers' hours would bury a kernel lock's milliseconds. */
static void print_table(FILE *out, const struct locks *locks, bool of_futexes, size_t limit)
{
	struct listing listing = {};
	size_t count = 0;

	listing_printf(&listing, "%8s %8s %8s  %-12s %s", "total", "waits", "longest", "type",
		       of_futexes ? "futex" : "kernel lock");
	vector_for_each(lock, &locks->list) {
		if (lock_is_futex((*lock)->type) != of_futexes || count++ >= limit)
			continue;
		list_totals(&listing, &(*lock)->totals);
		listing_printf(&listing, "%-12s %s", lock_type_names[(*lock)->type], (*lock)->name);
		if ((*lock)->unfinished)
			listing_printf(&listing, " (%" PRIu64 " still waiting)",
				       (*lock)->unfinished);
	}
	listing_add_rest(&listing, count, limit);
	if (count)
		listing_flush(&listing, out);
	listing_clear(&listing);
}

static void list_waiter(struct listing *listing, const struct lock_party *party)
{
	const struct actor *waker = &party->actors[1];

	list_totals(listing, &party->totals);
	listing_printf(listing, "%s waited in", party->actors->task.name);
	list_frames(listing, FRAMES_INDENT, party->actors);
	if (party->nr_actors < 2)
		return;
	listing_line(listing, "%*swoken by %s in", FRAMES_INDENT - 2, "", waker->task.name);
	list_frames(listing, FRAMES_INDENT, waker);
}

static void list_holding(struct listing *listing, const struct lock *lock,
			 const struct lock_party *party)
{
	list_totals(listing, &party->totals);
	if (!*party->actors->task.name) {
		listing_printf(listing, "holder unknown: %s", words_no_holder(lock->type));
		return;
	}
	listing_printf(listing, "%s held it", party->actors->task.name);
	list_holder(listing, FRAMES_INDENT, party->actors, party->nr_actors, party->doing_ns);
}

static void print_lock(FILE *out, const struct lock *lock, size_t limit)
{
	struct listing listing = {};

	listing_printf(&listing, "%8s %8s %8s  %s %s", "total", "waits", "longest",
		       lock_type_names[lock->type], lock->name);
	for (size_t i = 0; i < min(lock->waiters.list.count, limit); i++)
		list_waiter(&listing, lock->waiters.list.items[i]);
	listing_add_rest(&listing, lock->waiters.list.count, limit);
	for (size_t i = 0; i < min(lock->holders.list.count, limit); i++)
		list_holding(&listing, lock, lock->holders.list.items[i]);
	listing_add_rest(&listing, lock->holders.list.count, limit);
	listing_flush(&listing, out);
}

static void print_locks(FILE *out, const struct locks *locks, bool of_futexes, size_t limit)
{
	size_t count = 0;

	vector_for_each(lock, &locks->list)
		if (lock_is_futex((*lock)->type) == of_futexes && count++ < limit)
			print_lock(out, *lock, limit);
}

void locks_print(FILE *out, const struct locks *locks, size_t limit)
{
	u64 counts[2] = {};
	struct listing listing = {};
	char *what __free = NULL;

	vector_for_each(lock, &locks->list)
		counts[lock_is_futex((*lock)->type)] += (*lock)->totals.count;
	what = xasprintf("%" PRIu64 " waits for kernel locks and %" PRIu64 " on futexes", counts[0],
			 counts[1]);
	list_coverage(&listing, &locks->coverage, what, locks->voided);
	listing_print(&listing, out);
	print_table(out, locks, false, limit);
	print_table(out, locks, true, limit);
	print_locks(out, locks, false, blocks_in(limit));
	print_locks(out, locks, true, blocks_in(limit));
	fputs("\nTimes are measured. The first to wait for a spinlock is not seen.\n", out);
}

static struct json_object *append_totals(struct json_object *array,
					 const struct lock_totals *totals)
{
	struct json_object *object = json_append_object(array);

	json_add_count(object, "count", totals->count);
	json_add_count(object, "total_ns", totals->total_ns);
	json_add_count(object, "max_ns", totals->max_ns);
	return object;
}

static void append_lock(struct json_object *array, const struct lock *lock, size_t limit)
{
	struct json_object *object = append_totals(array, &lock->totals), *waiters, *holders;

	json_add_string(object, "name", lock->name);
	json_add_string(object, "type", lock_type_names[lock->type]);
	json_add_count(object, "unfinished", lock->unfinished);
	waiters = json_add_array(object, "waiters");
	for (size_t i = 0; i < min(lock->waiters.list.count, limit); i++) {
		const struct lock_party *party = lock->waiters.list.items[i];
		struct json_object *item = append_totals(waiters, &party->totals);

		json_add_actor(item, party->actors);
		if (party->nr_actors > 1)
			json_add_actor(json_add_object(item, "waker"), &party->actors[1]);
	}
	holders = json_add_array(object, "holders");
	for (size_t i = 0; i < min(lock->holders.list.count, limit); i++) {
		const struct lock_party *party = lock->holders.list.items[i];

		json_add_holder(append_totals(holders, &party->totals), party->actors,
				party->nr_actors, party->doing_ns);
	}
}

void locks_print_json(FILE *out, const struct locks *locks, size_t limit)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct json_object *arrays[2];

	json_add_coverage(root, &locks->coverage, locks->voided);
	arrays[0] = json_add_array(root, "locks");
	arrays[1] = json_add_array(root, "futexes");
	vector_for_each(lock, &locks->list) {
		struct json_object *array = arrays[lock_is_futex((*lock)->type)];

		if (json_object_array_length(array) < limit)
			append_lock(array, *lock, limit);
	}
	json_print(out, root);
}
