/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A listing on the screen, with a cursor that scrolls it. */
#ifndef FPSTAT_VIEW_SCREEN_PANEL_H
#define FPSTAT_VIEW_SCREEN_PANEL_H

#include "view/listing.h"
#include "view/screen/search.h"
#include "view/screen/terminal.h"

/* All zeroes is an empty panel. */
struct panel {
	struct listing listing;
	long cursor;
	long first_line, first_column; /* in view */
	int rows;		       /* of lines, when it was last drawn */
};

/* What the line at the cursor is about; all zeroes for nothing. */
struct subject panel_subject(const struct panel *panel);

void panel_move(struct panel *panel, long lines);
void panel_scroll_sideways(struct panel *panel, int direction);
/* Puts the cursor on the first line about @subject, if there is one. */
void panel_select(struct panel *panel, const struct subject *subject);
/* Moves to the next match in @direction, 1 or -1, and around the end. False if there is none. */
bool panel_find(struct panel *panel, const struct search *search, int direction);

void panel_draw(struct panel *panel, struct area area, bool active, const struct search *search);

#endif
