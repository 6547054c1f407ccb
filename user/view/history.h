/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat history' prints. */
#ifndef FPSTAT_VIEW_HISTORY_H
#define FPSTAT_VIEW_HISTORY_H

#include <stdio.h>

#include "profile/timeline.h"

struct history {
	const char *name;
	struct period extent; /* of all that the inputs hold */
	struct period period; /* that is shown */
	u64 step_ns;
	VECTOR(struct timeline *) boards;
	u64 unreadable; /* files */
};

/* @limit is how many tasks and functions a row names. */
void history_print(FILE *out, const struct history *history, size_t limit);
void history_print_json(FILE *out, const struct history *history, size_t limit);

#endif
