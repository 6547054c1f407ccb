/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of two runs that are to be compared: its profile, and what tells its noise. */
#ifndef FPSTAT_PROFILE_SIDE_H
#define FPSTAT_PROFILE_SIDE_H

#include "profile/profile.h"

struct side {
	struct sink sink;
	/* Bare addresses differ from boot to boot, so here they are all "[unknown]". */
	struct profile *profile;
	/*
	 * The same samples, each with the square of its weight divided by @squares_scale. It is
	 * @profile itself if a weight there is a count of separate samples, as in folded stacks.
	 */
	struct profile *squares;
	double squares_scale;
	/* private */
	VECTOR(struct frame) frames;
};

struct side *side_create(const struct origin *origin, const struct charge_options *options);
void side_destroy(struct side *side);
DEFINE_SCOPED(struct side *, side_destroy)

/* Whether the file shows how many samples its weights stand for. Without that, noise is unknown. */
bool side_knows_samples(const struct side *side);
/* What a usual sample weighs, where that is not about the same in every file. Otherwise 1. */
double side_sample_weight(const struct side *side);

#endif
