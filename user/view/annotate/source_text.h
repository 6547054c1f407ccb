/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of source lines, from the files that are still where they were compiled. */
#ifndef FPSTAT_VIEW_ANNOTATE_SOURCE_TEXT_H
#define FPSTAT_VIEW_ANNOTATE_SOURCE_TEXT_H

#include "base/table.h"
#include "symbols/lines.h"

/* All zeroes is ready for use. */
struct source_text {
	struct table files;
};

/* Clean, and without its indent. "" if it is not to be had. */
const char *source_text_find(struct source_text *sources, const struct source_line *line);
void source_text_clear(struct source_text *sources);

#endif
