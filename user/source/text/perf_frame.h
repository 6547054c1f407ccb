/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A frame as 'perf script' prints it: "ADDRESS SYMBOL+0xOFFSET (MODULE)", of which only the address
 * is needed. In a call graph it has a line of its own. Without one it stands in the header's line,
 * after the event's own columns and before trailers such as registers and branches.
 */
#ifndef FPSTAT_SOURCE_TEXT_PERF_FRAME_H
#define FPSTAT_SOURCE_TEXT_PERF_FRAME_H

#include "source/text/importer.h"

#define PERF_ADDRESS_COLUMNS 16

/* Whether @word is a number in the columns of an address, as weights and data sources are too. */
bool perf_is_address_column(struct word word);
/* Whether @word starts one of the fields that are printed after the frame. */
bool perf_starts_trailer(struct word word);
/* Whether @line starts as a frame does. */
bool perf_is_frame(const char *line);
/* Whether it does so in perf's own columns, as no other line does. */
bool perf_is_surely_frame(const char *line);
/* Whether @line holds the trailers of the sample above it, or the source of the frame above it. */
bool perf_is_annex(const char *line);

/* The frame in the @rest of a header, which is cut off after it. NULL if there is none. */
char *perf_find_frame(char *rest);

struct perf_frame {
	struct text_frame frame;
	bool has_symbol, has_module;
};

/* Changes @line. */
struct perf_frame perf_parse_frame(char *line);

#endif
