/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the latest events in memory, and saves them at the EVENT_SYNC after an EVENT_MARK. */
#ifndef FPSTAT_RECORDING_FLIGHT_H
#define FPSTAT_RECORDING_FLIGHT_H

#include "base/memory.h"
#include "event/event.h"
#include "recording/saver.h"

#define FLIGHT_MAX_BYTES (64 << 20)

struct flight_options {
	const char *path; /* see saver_init() */
	u64 last_ns;
	size_t max_bytes; /* of history, and as much again of files that wait to be saved */
	u32 max_files;
};

struct flight {
	struct sink sink;
	struct saver saver;
	u32 lost_triggers; /* that left the history before a file had room for them */
};

/* Fails if the files' folder cannot be written, but does not touch it. */
int flight_check_path(const char *path);

struct flight *flight_create(const struct flight_options *options, const struct origin *origin);
/* Waits for the files, and tries again those that failed. */
int flight_finish(struct flight *flight);
void flight_destroy(struct flight *flight);
DEFINE_SCOPED(struct flight *, flight_destroy)

#endif
