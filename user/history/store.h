/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An agent's folder on the card: its lock, its size, and writes that a power cut cannot spoil. A
 * file takes its name once its first chunk is on the card, and after that only grows. No file stays
 * open between calls, so the card can be remounted read-only.
 */
#ifndef FPSTAT_HISTORY_STORE_H
#define FPSTAT_HISTORY_STORE_H

#include "event/origin.h"
#include "recording/bytes.h"

/* One file. Start with @origin, whose history and number the store fills in, and the rest zero. */
struct volume {
	struct origin origin;
	struct buffer waiting; /* the sections of each unwritten chunk, after their size */
	bool is_closed;	       /* no more will come */
	/* On the card: */
	u64 size;
	u32 chunks;
};

/* Makes the folder and locks it. If a full or read-only disk is in the way, that is left for later. */
struct store *store_create(const char *path, u64 max_bytes);
void store_destroy(struct store *store);

#define VOLUME_LOST 1

/*
 * Writes what waits, after dropping the oldest files to make room. Returns 0; or -1, after which it
 * can be tried again; or VOLUME_LOST, also after a fail(), if it can never be written.
 */
int store_write(struct store *store, struct volume *volume);

/* Whether the calendar has been set between the two, which are of one boot. */
bool calendar_was_set(const struct origin *then, const struct origin *now);
/* Gives @origin the calendar of @now, unless its own was synchronised. Returns whether it did. */
bool origin_redate(struct origin *origin, const struct origin *now);
/* The same for this boot's files, back to the last that was synchronised. */
int store_redate(struct store *store, const struct origin *now);

/* What the files take, as far as is known. */
u64 store_bytes(const struct store *store);

#endif
