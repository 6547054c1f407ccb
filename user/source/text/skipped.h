/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines that a reader left out. One notice at the end tells of them all. */
#ifndef FPSTAT_SOURCE_TEXT_SKIPPED_H
#define FPSTAT_SOURCE_TEXT_SKIPPED_H

#include "base/reader.h"

/* All zeroes is none. */
struct skipped {
	/* private */
	u64 count, first_number;
	char first_text[61];
};

/* @line is the one that @reader gave last. */
void skipped_add(struct skipped *skipped, const struct reader *reader, const char *line);
/* @whole is what they are no part of, such as "a sample". */
void skipped_report(const struct skipped *skipped, const struct reader *reader, const char *whole);

#endif
