/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a thread's worst delay in a sentence, and says what usually helps. */
#ifndef FPSTAT_VIEW_WHY_ADVICE_H
#define FPSTAT_VIEW_WHY_ADVICE_H

#include "profile/late.h"

struct advice {
	const char *pattern; /* names the usual cause, for scripts; NULL if it is none of those */
	char *summary;	     /* clean, like the remedy */
	char *remedy;	     /* NULL if there is none to give */
};

/* For a thread that has had a delay. */
struct advice advice_for(const struct late_thread *thread);
void advice_clear(struct advice *advice);

#endif
