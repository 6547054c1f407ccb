/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one line of ftrace's text says. */
#ifndef FPSTAT_BINDER_FTRACE_LINE_H
#define FPSTAT_BINDER_FTRACE_LINE_H

#include "binder/tracepoint.h"

#define FTRACE_ADVICE "save the kernel's 'trace' file again, with its default options"

/* "TASK-TID (TGID) [CPU] FLAGS SECONDS: EVENT: FIELDS", where TGID and FLAGS are optional. */
struct ftrace_line {
	const char *task; /* points into the line */
	size_t task_length;
	s32 pid, tid;
	u16 cpu;
	u64 time_ns;
	bool in_seconds;   /* otherwise the clock is a counter, and @time_ns means nothing */
	const char *event; /* the rest of the line */
};

/* Whether @text is an event of any kind. */
bool ftrace_parse_line(const char *text, struct ftrace_line *line);
/* The tracepoint that @event starts with, or NULL if it is of no interest. */
const struct tracepoint *ftrace_find_tracepoint(const char *event);
int ftrace_parse_fields(const char *event, const struct tracepoint *tracepoint,
			struct binder_event *binder);

/* Whether @text tells of lost events. @count is 0 if it does not say how many. */
bool ftrace_parse_gap(const char *text, u64 *count);
/* Whether a tracepoint of interest stands anywhere in @text. */
bool ftrace_names_tracepoint(const char *text);

#endif
