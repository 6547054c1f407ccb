// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/recent.h"

/*
 * A profile cannot forget, so two of different ages take every event. The older is shown until
 * the newer has seen enough to replace it.
 */
#define STEPS_TO_REPLACE 3
#define MAX_ENTRIES 4000

static int recent_put(struct sink *sink, struct event *event)
{
	struct recent *recent = container_of(sink, struct recent, sink);

	if (sink_put(&recent->older->sink, event))
		return -1;
	return sink_put(&recent->newer->sink, event);
}

/* Returns the profile that was the older. */
static struct profile *rotate(struct recent *recent)
{
	struct profile *oldest = recent->older;

	recent->older = recent->newer;
	recent->newer = profile_create(oldest->origin, &oldest->options);
	recent->newer_steps = 0;
	return oldest;
}

void recent_advance(struct recent *recent)
{
	if (++recent->newer_steps >= STEPS_TO_REPLACE || recent->older->entries.count > MAX_ENTRIES)
		profile_destroy(rotate(recent));
}

void recent_restart(struct recent *recent)
{
	profile_destroy(rotate(recent));
	profile_destroy(rotate(recent));
}

bool recent_hold(struct recent *recent, bool hold)
{
	if (hold == !!recent->held)
		return false;
	if (hold)
		recent->held = rotate(recent);
	else
		profile_destroy(take(recent->held));
	return true;
}

struct recent *recent_create(const struct origin *origin, const struct charge_options *options)
{
	struct recent *recent = xmalloc(sizeof(*recent));

	*recent = (struct recent){
		.sink.put = recent_put,
		.older = profile_create(origin, options),
		.newer = profile_create(origin, options),
	};
	return recent;
}

void recent_destroy(struct recent *recent)
{
	recent_hold(recent, false);
	profile_destroy(recent->older);
	profile_destroy(recent->newer);
	free(recent);
}
