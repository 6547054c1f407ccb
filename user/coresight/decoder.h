/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds a trace through OpenCSD, a block at a time. */
#ifndef FPSTAT_CORESIGHT_DECODER_H
#define FPSTAT_CORESIGHT_DECODER_H

#include "coresight/history.h"
#include "coresight/trace.h"

/* A history, or NULL, for each of a trace's streams. */
struct histories {
	size_t count;
	struct history *of[];
};

/* For @stream or, if that is NULL, for all. */
struct histories *histories_create(const struct trace *trace, const struct stream *stream,
				   bool keep_segments);
void histories_destroy(struct histories *histories);
DEFINE_SCOPED(struct histories *, histories_destroy)

/*
 * Decodes the streams that have a history, and finishes those. It stops early if an observer is
 * satisfied. Decoding again ends the life of the tasks in earlier histories.
 */
int trace_decode(struct trace *trace, struct histories *histories);

/* Fails, saying what may be why, unless a history holds an instruction. */
int trace_check_decoded(const struct trace *trace, const struct histories *histories);

#endif
