/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns events into chunks. A chunk ends at EVENT_SYNC, or when it is full. */
#ifndef FPSTAT_RECORDING_ENCODER_H
#define FPSTAT_RECORDING_ENCODER_H

#include "event/event.h"
#include "recording/chunk.h"

struct encoder {
	struct sink sink;
	/* Of the chunks so far. As in the views, a late sample counts for the ticks behind it too. */
	u64 samples, waits, delays;
	struct loss loss;
};

enum encoding_style {
	ENCODE_QUICKLY,
	ENCODE_STANDALONE, /* any chunk can be the first of a file; that makes them larger */
	ENCODE_TIGHTLY,	   /* for few samples, whose times are rounded */
};

struct encoder *encoder_create(struct chunk_sink *next, enum encoding_style style);
/* Ends the chunk, unless it is empty. */
int encoder_flush(struct encoder *encoder);
void encoder_destroy(struct encoder *encoder);
DEFINE_SCOPED(struct encoder *, encoder_destroy)

#endif
