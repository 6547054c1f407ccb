/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines for the addresses of a trace. All zeroes is ready for use. */
#ifndef FPSTAT_VIEW_TRACE_SOURCE_LINES_H
#define FPSTAT_VIEW_TRACE_SOURCE_LINES_H

#include "symbols/files.h"

struct source_lines {
	struct table by_file, by_address;
	bool found_any;
};

struct file_line {
	const char *file; /* interned; NULL if there is no line */
	int number;
};

struct file_line source_lines_find(struct source_lines *lines, const struct mapping *mapping,
				   u64 address);
/* Says so on standard error if lines were looked for, and there were none. */
void source_lines_finish(struct source_lines *lines);

#endif
