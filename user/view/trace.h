/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat trace' prints. */
#ifndef FPSTAT_VIEW_TRACE_H
#define FPSTAT_VIEW_TRACE_H

#include <stdio.h>

#include "coresight/trace.h"

/* Of the streams that have a history. */
void trace_print_summary(FILE *out, const struct trace *trace);
void trace_print_summary_json(FILE *out, const struct trace *trace);

/* Prints one history to @out, by segments or by instructions. */
struct printer {
	struct history_observer observer;
	FILE *out;
	u64 first, last;   /* the numbers to print, both included */
	bool instructions; /* give each segment's range of them */
	bool lines;

	/* private; start it as zeroes */
	struct table lines_by_file, lines_by_address;
	bool found_lines;
	VECTOR(struct line_range) line_ranges; /* by segment, from @first */
	struct table batches;
	bool without_objdump;
};

/* As the observer, this prints instructions while the trace is read. */
bool printer_see_instructions(struct history_observer *observer, const struct stretch *stretch);
/* With @lines, printer_calls() needs this as the observer. */
bool printer_see_lines(struct history_observer *observer, const struct stretch *stretch);
/* @history must have kept its segments. */
void printer_calls(struct printer *printer, const struct history *history);
void printer_calls_json(struct printer *printer, const struct history *history);
/* Says so on standard error if lines were wanted, and there were none. */
void printer_deinit(struct printer *printer);

#endif
