/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits a thread's delay into parts, following each lock to its holder and on from there. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_STORY_H
#define FPSTAT_SOURCE_LIVE_DELAYS_STORY_H

#include "source/live/delays/actors.h"
#include "source/live/delays/blame.h"
#include "source/live/delays/lives.h"

struct story {
	struct inquiry inquiry;
	struct lives *lives;
	struct actors *actors;
	/* private */
	struct bill bill, holders_bill;
};

/*
 * Fills in the waker and the parts of @delay, which are in the actors' draft, for the wait of @life.
 * Unless it is @thorough, only the time in locks is looked into.
 */
void story_tell(struct story *story, struct life *life, bool thorough, struct delay *delay);

#endif
