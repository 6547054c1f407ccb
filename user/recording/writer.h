/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording's file. It takes its name only once its first chunk is on the card, and a file that
 * had the name then becomes NAME.old. So neither a failed start nor a full card destroys one.
 */
#ifndef FPSTAT_RECORDING_WRITER_H
#define FPSTAT_RECORDING_WRITER_H

#include <linux/aio_abi.h>

#include "base/output.h"
#include "recording/chunk.h"

struct writer {
	struct chunk_sink sink;
	struct origin origin; /* set it before the first chunk */
	bool only_whole;      /* likewise: the file takes its name at writer_finish() */
	u64 bytes;
	struct output *output;
	/* private */
	int fd;
	u32 sequence;
	struct buffer chunk;
	aio_context_t aio;
	bool is_syncing;
};

/* With "-" it takes standard output for itself, and sends what others print there to stderr. */
struct writer *writer_create(const char *path);
/* Starts what was written on its way to the card. */
int writer_sync(struct writer *writer);
/* Marks the recording as complete, and waits for the card. */
int writer_finish(struct writer *writer);
void writer_destroy(struct writer *writer);
DEFINE_SCOPED(struct writer *, writer_destroy)

#endif
