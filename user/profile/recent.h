/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last few seconds of a live source, in bounded memory. */
#ifndef FPSTAT_PROFILE_RECENT_H
#define FPSTAT_PROFILE_RECENT_H

#include "profile/profile.h"

struct recent {
	struct sink sink;
	/* private */
	struct profile *older, *newer, *held;
	u32 newer_steps;
};

struct recent *recent_create(const struct origin *origin, const struct charge_options *options);
void recent_destroy(struct recent *recent);
DEFINE_SCOPED(struct recent *, recent_destroy)

/* Ends a step of time. The profile covers the last three to five, or fewer if it grows large. */
void recent_advance(struct recent *recent);

/* Forgets what it has seen, but for a profile that is held. */
void recent_restart(struct recent *recent);

/*
 * While it is held the profile stands still, and events count towards the one that follows.
 * Returns whether @hold is a change.
 */
bool recent_hold(struct recent *recent, bool hold);

/* It lasts until the next call of any of those. */
static inline const struct profile *recent_profile(const struct recent *recent)
{
	return recent->held ?: recent->older;
}

#endif
