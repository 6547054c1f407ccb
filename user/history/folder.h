/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recordings in a folder. An agent's are called START-HISTORY-NUMBER.fps, and each holds an
 * hour at most, so a listing alone tells which of them a query needs.
 */
#ifndef FPSTAT_HISTORY_FOLDER_H
#define FPSTAT_HISTORY_FOLDER_H

#include "base/calendar.h"
#include "base/memory.h"
#include "event/origin.h"

#define HISTORY_DEFAULT_DIR "/var/lib/fpstat/history"
/* Holds the HISTORY of the files that the folder's agent may delete. */
#define HISTORY_ID_FILE "history-id"
#define HISTORY_FILE_NS NSEC_PER_HOUR

struct folder_entry {
	char *name;
	/* All 0 unless it is named as an agent's. The start is in whole seconds. */
	u64 history, number, start_unix_ns;
};

/* All zeroes is an empty one. */
struct folder {
	VECTOR(struct folder_entry) entries; /* by history, then number, then name */
};

/* Takes every *.fps and *.fps.gz. It sets errno if it fails. */
int folder_list(struct folder *folder, const char *path);
void folder_clear(struct folder *folder);

/* Leaves @entry->name alone. Returns whether @name is exactly what folder_name_for() gives. */
bool folder_parse_name(const char *name, struct folder_entry *entry);
/* The caller frees it. */
char *folder_name_for(const struct origin *origin);

/* All the times that the events of an agent's file can have. */
struct period folder_entry_period(const struct folder_entry *entry);

#endif
