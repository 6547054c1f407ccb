/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One stream while it is decoded: gives OpenCSD its code, and its history what OpenCSD finds. */
#ifndef FPSTAT_CORESIGHT_LANE_H
#define FPSTAT_CORESIGHT_LANE_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "coresight/trace.h"

struct lane {
	struct trace *trace;
	const struct stream *stream;
	struct history *history;
	const struct chunk *chunk; /* that its last element came from */

	/* private */
	s32 tid;
	bool has_synced; /* in this chunk */
	/* In force. The first that has an address gives it. */
	const struct space *own_space, *kernel_image, *kernel;
	const struct mapping *recent;
	struct range held; /* ended in no branch; the next element tells why */
};

/* Comes before the chunk's elements. */
void lane_begin_chunk(struct lane *lane, const struct chunk *chunk);
void lane_add_element(struct lane *lane, const ocsd_generic_trace_elem *element);
/* Also ends each chunk. */
void lane_add_loss(struct lane *lane, enum gap_reason reason);
/* Copies up to @size bytes of code, and returns how many there were. */
u32 lane_read_code(struct lane *lane, u64 address, u32 size, u8 *bytes);

#endif
