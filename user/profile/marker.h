/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frame that flame graphs and exports put inside a stack's innermost one. */
#ifndef FPSTAT_PROFILE_MARKER_H
#define FPSTAT_PROFILE_MARKER_H

#include "event/event.h"

/* Names masked time or the kind of a wait. NULL for ordinary time. */
static inline const char *state_marker(enum context context, bool masked)
{
	static const char *const waits[CONTEXT_COUNT] = {
		[CONTEXT_SLEEPING] = "[sleeping]",
		[CONTEXT_UNINTERRUPTIBLE] = "[uninterruptible]",
		[CONTEXT_RUNNABLE] = "[runnable]",
	};

	return masked ? MARKER_MASKED : waits[context];
}

#endif
