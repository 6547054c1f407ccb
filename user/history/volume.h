/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One file of a history, written so that a power cut spoils nothing that was there: it takes its
 * name once its first chunks are on the card, and after that only grows.
 */
#ifndef FPSTAT_HISTORY_VOLUME_H
#define FPSTAT_HISTORY_VOLUME_H

#include "history/store.h"

/* Start with @origin, whose history and number its first write fills in, and the rest zero. */
struct volume {
	struct origin origin;
	struct buffer waiting; /* the sections of each unwritten chunk, after their size */
	bool is_closed;	       /* no more will come */
	/* On the card: */
	u64 size;
	u32 chunks;
};

/* Writes what waits. Returns 0; or -1, after which it can be tried again; or STORE_NEVER. */
int volume_write(struct store *store, struct volume *volume);

#endif
