// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/path.h"

#include "base/cache.h"
#include "base/memory.h"

static struct path **bucket_of(const struct paths *paths, const struct path *caller,
			       const struct function *function)
{
	const u64 key[] = { (uintptr_t)caller, (uintptr_t)function };

	return &paths->buckets[cache_index(key, sizeof(key), paths->nr_buckets)];
}

static const struct path *find(const struct paths *paths, const struct path *caller,
			       const struct function *function)
{
	const struct path *path = paths->count ? *bucket_of(paths, caller, function) : NULL;

	while (path && (path->caller != caller || path->function != function))
		path = path->next;
	return path;
}

static void insert(struct paths *paths, struct path *path)
{
	struct path **bucket = bucket_of(paths, path->caller, path->function);

	path->next = *bucket;
	*bucket = path;
}

static void grow(struct paths *paths)
{
	struct path **old __free = paths->buckets;
	size_t nr_old = paths->nr_buckets;

	paths->nr_buckets = nr_old ? 2 * nr_old : 1024;
	paths->buckets = xcalloc(paths->nr_buckets, sizeof(struct path *));
	for (size_t i = 0; i < nr_old; i++) {
		for (struct path *path = old[i], *next; path; path = next) {
			next = path->next;
			insert(paths, path);
		}
	}
}

const struct path *paths_intern(struct paths *paths, const struct path *caller,
				const struct function *function)
{
	const struct path *found = find(paths, caller, function);
	struct path *path;

	if (found)
		return found;
	if (paths->count++ == 2 * paths->nr_buckets)
		grow(paths);
	path = arena_alloc(&paths->arena, sizeof(*path));
	path->caller = caller;
	path->function = function;
	insert(paths, path);
	return path;
}

const struct path *paths_find(const struct paths *paths, const struct path *other)
{
	const struct path *caller = other->caller ? paths_find(paths, other->caller) : NULL;

	return other->caller && !caller ? NULL : find(paths, caller, other->function);
}

void paths_clear(struct paths *paths)
{
	arena_clear(&paths->arena);
	free(paths->buckets);
	*paths = (struct paths){};
}
