/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chains of calls, each stored once. They are most of a profile, so a call takes only three words. */
#ifndef FPSTAT_PROFILE_PATH_H
#define FPSTAT_PROFILE_PATH_H

#include "base/memory.h"
#include "event/symbol.h"

/* Named by its innermost function. Within one struct paths, equal paths are one. */
struct path {
	const struct path *caller; /* NULL at the root */
	const struct function *function;
	struct path *next; /* private: in its bucket */
};

/* All zeroes is an empty set. */
struct paths {
	struct path **buckets;
	size_t nr_buckets, count;
	struct arena arena;
};

const struct path *paths_intern(struct paths *paths, const struct path *caller,
				const struct function *function);
/* The path that equals @other, which is of another set, or NULL. */
const struct path *paths_find(const struct paths *paths, const struct path *other);
void paths_clear(struct paths *paths);

#endif
