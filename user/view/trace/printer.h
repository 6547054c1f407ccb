/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat trace' prints. */
#ifndef FPSTAT_VIEW_TRACE_PRINTER_H
#define FPSTAT_VIEW_TRACE_PRINTER_H

#include "coresight/trace.h"
#include "view/listing.h"

/* Of the streams that have a history. */
void trace_print_summary(FILE *out, const struct trace *trace, bool json);

struct file_line {
	const char *file; /* interned; NULL if there is no line */
	int number;
};

struct line_range {
	const char *file; /* NULL if there are no lines */
	int low, high;
};

/* Prints one history to listing.stream, by segments or by instructions. */
struct printer {
	struct history_observer observer;
	struct listing listing;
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
void printer_calls(struct printer *printer, const struct history *history, bool json);
/* Says so on standard error if lines were wanted, and there were none. */
void printer_deinit(struct printer *printer);

/* For both. The first prints "7 [gap: missing code at 0x1000 in libc.so.6]". */
void printer_gap(struct printer *printer, u64 number, const struct gap *gap);
struct file_line printer_find_line(struct printer *printer, const struct mapping *mapping,
				   u64 address);

#endif
