/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the records about cs-etm data into streams and chunks. */
#ifndef FPSTAT_CORESIGHT_PERF_AUXTRACE_H
#define FPSTAT_CORESIGHT_PERF_AUXTRACE_H

#include "coresight/perf/records.h"
#include "coresight/trace.h"

/* Bytes of an AUX ring: a copy that perf made, or a piece that the kernel announced. */
struct aux_span {
	u64 offset, size; /* in the ring, counted without wrapping */
	s32 cpu, tid;
	u64 time_ns, position, flags;
};

struct aux_id {
	s32 cpu;
	u64 word;
};

struct auxtrace {
	struct trace *trace;
	int fd;
	VECTOR(struct aux_span) copies, pieces;
	VECTOR(struct aux_id) ids;
};

/* Ignores records of other kinds. */
int auxtrace_add(struct auxtrace *aux, const struct perf_record *record);
/* Call it after the last record, if there are streams. */
void auxtrace_finish(struct auxtrace *aux);
void auxtrace_deinit(struct auxtrace *aux);

#endif
