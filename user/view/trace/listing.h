/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat trace' prints. Each of these decodes the trace, and returns 0 or -1. */
#ifndef FPSTAT_VIEW_TRACE_LISTING_H
#define FPSTAT_VIEW_TRACE_LISTING_H

#include <stdio.h>

#include "coresight/decoder.h"
#include "view/trace/span.h"

struct listing_options {
	struct span span;
	bool json;
	bool instructions; /* give each segment's range of them */
	bool lines;
};

/* @stream is one of the trace's. The summary takes NULL for all. */
int trace_print_summary(FILE *out, struct trace *trace, const struct stream *stream, bool json);
int trace_print_calls(FILE *out, struct trace *trace, const struct stream *stream,
		      const struct listing_options *options);
int trace_print_instructions(FILE *out, struct trace *trace, const struct stream *stream,
			     const struct listing_options *options);

/* "[gap: missing code at 0x1000 in libc.so.6]" */
void gap_print(FILE *out, const struct gap *gap);

#endif
