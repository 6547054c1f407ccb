/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines of text under a heading. Reports print them, and top's screen scrolls through them. */
#ifndef FPSTAT_VIEW_LISTING_H
#define FPSTAT_VIEW_LISTING_H

#include <stdio.h>

#include "profile/group.h"

struct line {
	char *text;		      /* clean */
	struct subject subject;	      /* what the line is about; all zeroes for nothing */
	struct profile_totals *meter; /* to draw as a bar; owned; may be NULL */
	bool title;		      /* it introduces the lines below it */
};

/* All zeroes is an empty listing. */
struct listing {
	char *heading;
	VECTOR(struct line) lines;
};

/* Starts a line. @subject may be NULL. The line lasts until the next is added. */
struct line *listing_add(struct listing *listing, const struct subject *subject);
/* Starts a line that is about nothing, with this text. */
void listing_line(struct listing *listing, const char *format, ...) __printf(2, 3);
/* Appends to the last line, or to the heading while there is none. */
void listing_printf(struct listing *listing, const char *format, ...) __printf(2, 3);
/* Appends clean @text in exactly @columns, padded, or cut and ended with '~'. */
void listing_column(struct listing *listing, const char *text, int columns);
/* Appends a name, and its module unless that is the kernel: "ath9k_tasklet [ath9k]", "main [user:dd]". */
void listing_name(struct listing *listing, const struct subject *subject);
/* Adds a line that says what a limit has left out, if it has. */
void listing_add_rest(struct listing *listing, size_t count, size_t limit);

/* Both print the listing and then clear it, the second after an empty line. */
void listing_print(struct listing *listing, FILE *out);
void listing_flush(struct listing *listing, FILE *out);
void listing_clear(struct listing *listing);

#endif
