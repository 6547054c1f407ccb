/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two kinds of line in 'perf script' text. A parser changes its line only if it succeeds. */
#ifndef FPSTAT_SOURCE_TEXT_PERF_LINE_H
#define FPSTAT_SOURCE_TEXT_PERF_LINE_H

#include "source/text/importer.h"

/* "COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [REST]", with a time or an event. */
struct perf_header {
	const char *comm;
	s32 pid, tid; /* pid is -1 if it is not given */
	u16 cpu;
	bool timed;
	u64 time_ns;
	u64 period;	   /* 1 if it is not given */
	const char *event; /* "" if it is not given */
	char *rest;
};

bool perf_parse_header(char *line, struct perf_header *header);

/* "ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)]" */
bool perf_is_frame(const char *line);
struct text_frame perf_parse_frame(char *line);

#endif
