/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A chunk's header and the framing of its sections, in both directions. */
#ifndef FPSTAT_RECORDING_CHUNK_H
#define FPSTAT_RECORDING_CHUNK_H

#include <zstd.h>

#include "base/calendar.h"
#include "event/origin.h"
#include "recording/bytes.h"
#include "recording/format.h"

/* Takes the sections of one chunk. Embed it, and find the owner with container_of(). */
struct chunk_sink {
	/* Returns 0, or -1 after fail(). */
	int (*put)(struct chunk_sink *sink, const void *sections, size_t size);
};

/* Fills in the header at the start of @chunk, whose payload is in place. */
void chunk_seal(void *chunk, size_t size, enum chunk_kind kind, u32 sequence);
/* Gives the header at @bytes in the host's byte order, if it is whole. */
bool chunk_read_header(const void *bytes, struct chunk_header *header);
bool chunk_payload_is_whole(const struct chunk_header *header, const void *payload);

/* Compresses @content if @zstd is given and it pays. An empty section is left out. */
void chunk_put_section(struct buffer *chunk, enum section_kind kind, const struct buffer *content,
		       ZSTD_CCtx *zstd);
/* Adds a whole chunk to @out. One of events gets @origin ahead of its @sections. */
int chunk_build(struct buffer *out, enum chunk_kind kind, u32 sequence, const struct origin *origin,
		const void *sections, size_t size);

/* A payload, taken apart. All zeroes is an empty one. */
struct sections {
	struct cursor of[SECTION_COUNT];
	/* private */
	struct buffer expanded[SECTION_COUNT];
	ZSTD_DCtx *zstd;
};

/* Returns whether @payload is well formed. It must outlast the cursors. */
bool sections_read(struct sections *sections, const void *payload, size_t size);
bool sections_read_origin(const struct sections *sections, struct origin *origin);
/* The times of its samples, waits and delays, without decoding them. All zeroes if it has none. */
struct period sections_span(const struct sections *sections);
void sections_deinit(struct sections *sections);

#endif
