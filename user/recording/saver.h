/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes a flight recorder's files, in order, from a thread of its own: a card can stall for longer
 * than the rings last. What cannot be written waits in memory. Call it all from one thread.
 */
#ifndef FPSTAT_RECORDING_SAVER_H
#define FPSTAT_RECORDING_SAVER_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/memory.h"
#include "event/origin.h"

/* A chunk's sections, shared by the history and the files that wait. */
struct shared_chunk {
	u32 users;
	size_t size;
	u8 sections[];
};

struct shared_chunk *shared_chunk_create(const void *sections, size_t size);
void shared_chunk_put(struct shared_chunk *chunk);

struct saver {
	u32 files; /* saved so far */
	u64 bytes;
	u32 waiting_files; /* with the one being written */
	size_t waiting_bytes;
	/* private */
	const char *path;
	u32 last_number;
	STAILQ_HEAD(incidents, incident) incidents;
	pthread_t thread;
	bool writing, failed;
	bool retry; /* was asked for during this write */
};

/* "NAME.fps" gives NAME-1.fps and so on, passing over those that exist. */
void saver_init(struct saver *saver, const char *path);
void saver_deinit(struct saver *saver);

/* Queues a file, to be filled by saver_add_chunk() before the next saver_poll(). */
struct incident *saver_add(struct saver *saver, const struct origin *origin, const char *reason);
void saver_add_chunk(struct saver *saver, struct incident *incident, struct shared_chunk *chunk);

/* Takes the result of a write that has ended, and starts the next. It never waits. */
void saver_poll(struct saver *saver);
/* After a failure, saver_poll() starts nothing until this is called. */
void saver_retry(struct saver *saver);
/* Tries once more, and waits. Fails if a file is left unsaved. */
int saver_finish(struct saver *saver);

#endif
