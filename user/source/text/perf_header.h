/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The line with which 'perf script' starts a sample. It prints the fields that -F names, always in
 * this order (tools/perf/builtin-script.c):
 *
 *   COMM PID/TID [CPU] MISC DATE CLOCK TIME: PERIOD EVENT: REST
 */
#ifndef FPSTAT_SOURCE_TEXT_PERF_HEADER_H
#define FPSTAT_SOURCE_TEXT_PERF_HEADER_H

#include "event/event.h"
#include "source/text/lines.h"

/* The field that shows a line to be a header. A comm may hold anything, so the surest decides. */
enum perf_anchor {
	ANCHOR_NONE,
	ANCHOR_SQUEEZED_IDS,
	ANCHOR_IDS,
	ANCHOR_EVENT,
	ANCHOR_IDS_AND_EVENT,
	ANCHOR_SHORT_TIME, /* simpleperf does not pad its microseconds */
	ANCHOR_TIME,
};

struct perf_header {
	enum perf_anchor anchor;
	bool has_ids, has_time, has_period;
	bool has_squeezed_ids; /* as in "reader 410", which may as well be all comm */
	const char *comm;      /* "" if it is not given */
	s32 pid, tid;	       /* -1 likewise */
	u16 cpu;
	enum context context; /* as far as MISC tells it */
	u64 time_ns;
	u64 period;
	const char *event; /* "" if it is not given */
	char *rest;	   /* with the blanks before it */
};

/* What one line cannot tell, and all of a file's lines together do. */
struct perf_layout {
	enum perf_anchor weakest;      /* a line with less is no header */
	bool lacks_ids, lacks_periods; /* so "Worker 1" is all comm */
};

/* Changes @line only if it succeeds. */
bool perf_parse_header(char *line, const struct perf_layout *layout, struct perf_header *header);

/* Whether @line starts with a comm in the 16 columns that it has where there is no call graph. */
bool perf_pads_comm(const char *line);

#endif
