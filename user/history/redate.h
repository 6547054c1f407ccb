/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Pi boots in the past. When its calendar is set, what it has sampled so far gets its true time. */
#ifndef FPSTAT_HISTORY_REDATE_H
#define FPSTAT_HISTORY_REDATE_H

#include "history/store.h"

/* Whether that has happened between the two, which are of one boot. */
bool calendar_was_set(const struct origin *then, const struct origin *now);
/* Gives @origin the calendar of @now, unless its own was synchronised. Returns whether it did. */
bool redate_origin(struct origin *origin, const struct origin *now);
/* The same for this boot's files, back to the last that was synchronised. */
int redate_files(struct store *store, const struct origin *now);

#endif
