/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the chunks of a file that are whole, one after another or by their time. */
#ifndef FPSTAT_RECORDING_SCANNER_H
#define FPSTAT_RECORDING_SCANNER_H

#include "base/reader.h"
#include "recording/chunk.h"

/* Start with @reader, which it owns, and the rest zero. */
struct scanner {
	struct reader *reader;
	u64 offset;  /* in the file */
	u64 skipped; /* bytes of damage before that; the caller zeroes it */

	/* Of the chunk at @offset, from scanner_find() until scanner_leave(): */
	struct chunk_header header;
	struct sections sections;
	const char *payload;
};

void scanner_deinit(struct scanner *scanner);

/* Moves on to a whole chunk, unless it is at one. Returns 1, or 0 at the end, or -1. */
int scanner_find(struct scanner *scanner);
void scanner_leave(struct scanner *scanner);
/* The origin of the first whole chunk of events, where it stops. Returns as scanner_find() does. */
int scanner_find_origin(struct scanner *scanner, struct origin *origin);

/*
 * Passes over what is not needed for the events from @time_ns on: all but the chunks that may hold
 * their symbols. Returns 1 if it is then at another chunk, 0 if it is at the same, or -1.
 */
int scanner_skip_to(struct scanner *scanner, const struct origin *origin, u64 time_ns);

#endif
