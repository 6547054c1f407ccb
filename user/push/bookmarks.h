/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far each history in one folder has been sent to one URL. It is kept in a small JSON file. */
#ifndef FPSTAT_PUSH_BOOKMARKS_H
#define FPSTAT_PUSH_BOOKMARKS_H

#include "base/memory.h"

/* All before it is sent. Counts, unlike times and offsets, survive the setting of the clock. */
struct place {
	u64 number; /* of a file; 0 if nothing is sent */
	u64 events; /* in that */
};

/* Keeps the file in @folder, and locks it against another push. */
struct bookmarks *bookmarks_create(const char *folder, const char *url);
void bookmarks_destroy(struct bookmarks *bookmarks);

struct place bookmarks_get(const struct bookmarks *bookmarks, u64 history);
/* If it cannot be saved, it says so once, and only a restart sends anything twice. */
void bookmarks_set(struct bookmarks *bookmarks, u64 history, struct place place);

#endif
