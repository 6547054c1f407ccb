/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user has typed after '/'. */
#ifndef FPSTAT_VIEW_SCREEN_SEARCH_H
#define FPSTAT_VIEW_SCREEN_SEARCH_H

#include <string.h>

#include "profile/group.h"

struct search {
	char text[128]; /* "" for no search */
	bool typing;
};

/* Any part of the name, or the whole name of the module, in any case. */
static inline bool search_matches(const struct search *search, const struct subject *subject)
{
	if (!*search->text || !subject->name)
		return false;
	return strcasestr(subject->name, search->text) ||
	       (subject->function && !strcasecmp(subject->function->label, search->text));
}

#endif
