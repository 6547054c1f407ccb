/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An agent's folder on the card: its lock, which files are its own, and the room that they take. No
 * file stays open between calls, so the card can be remounted read-only.
 */
#ifndef FPSTAT_HISTORY_STORE_H
#define FPSTAT_HISTORY_STORE_H

#include "recording/scanner.h"

/* Sizes count in whole blocks, as du counts them. */
#define BLOCK_BYTES 4096
/* In place of -1, and also after a fail(): to try again cannot help. */
#define STORE_NEVER 1

struct stored {
	char *name;
	u64 number;
	u64 bytes; /* of room */
};

struct store {
	const char *path;
	u64 max_bytes;
	int fd; /* of the folder, which holds the lock; -1 until it is open */
	u64 history, last_number;
	VECTOR(struct stored) files; /* its own, oldest first */
	u64 bytes;
	bool may_lack_end; /* the newest file */
};

/* Makes the folder and locks it. If a full or read-only disk is in the way, that is left for later. */
struct store *store_create(const char *path, u64 max_bytes);
void store_destroy(struct store *store);

/* Call it before each write: the folder may be yet to be made, or gone. It sets errno if it fails. */
int store_open(struct store *store);
/* Call it before each new file: others may have been removed, even the id. */
int store_refresh(struct store *store);
/* Returns -1, after a fail() that names the folder and errno's cause. */
int store_fail(const struct store *store);

/* The newest has @age 0. NULL if there is none. It moves when room is made. */
static inline struct stored *store_file(const struct store *store, size_t age)
{
	return age < store->files.count ? &store->files.items[store->files.count - 1 - age] : NULL;
}

/* Returns whether the file is the agent's by its content too. If so, @scanner is at its start. */
bool store_read_own(const struct store *store, const struct stored *file, struct scanner *scanner,
		    struct origin *origin);

u64 store_room_for(u64 size);
/* Drops the oldest files, but only those before @number. Returns 0, -1 or STORE_NEVER. */
int store_make_room(struct store *store, u64 bytes, u64 number);
/* These two only keep the count. The first takes over @name. */
void store_add(struct store *store, char *name, u64 number, u64 size);
void store_resize(struct store *store, struct stored *file, u64 size);

/* A file takes its name once it is on the card. There is one draft at a time. */
int store_open_draft(const struct store *store);
int store_publish_draft(const struct store *store, int fd, const char *name);
/* Fails as store_fail() does. */
int store_discard_draft(const struct store *store);
int store_create_file(const struct store *store, const char *name, const void *bytes, size_t size);

#endif
