/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns an agent's events into files of an hour each, and keeps them in memory until it is told to
 * write. Trouble with the disk never ends it: it says so once, and the oldest samples give way.
 */
#ifndef FPSTAT_HISTORY_JOURNAL_H
#define FPSTAT_HISTORY_JOURNAL_H

#include "event/event.h"
#include "history/store.h"

#define JOURNAL_MIN_BYTES (64 << 10)
#define JOURNAL_MAX_WAITING_BYTES (4 << 20)

struct journal {
	struct sink sink;     /* takes what the digest stage gives */
	struct origin origin; /* with the calendar as it now stands */
	struct store *store;
	bool is_failing;
	u64 dropped_ns; /* of samples that could not be written */
};

struct journal *journal_create(const char *path, u64 max_bytes);
void journal_destroy(struct journal *journal);
DEFINE_SCOPED(struct journal *, journal_destroy)

/* Whether @now, an origin of the same run, needs a file of its own. */
bool journal_is_outdated(const struct journal *journal, const struct origin *now);
/* Call it before the first event. Later, what this boot has stored follows a calendar that was set. */
int journal_set_origin(struct journal *journal, const struct origin *now);

/* Whether so much has come, at a high rate, that it cannot wait for the usual write. */
bool journal_is_pressed(const struct journal *journal);
int journal_write(struct journal *journal);
/* Ends the last file. Fails if any samples are left unwritten. */
int journal_finish(struct journal *journal);

#endif
