// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A likelihood-ratio (G) test with a continuity correction, since most functions have too few
 * samples for a normal approximation. A sample that weighs many ticks is still one observation, so
 * the statistic is divided by the factor by which such weights raise the variance.
 */
#include "profile/noise.h"

#include <math.h>

static double usual_weight(const struct tally *a, const struct tally *b)
{
	return a->weight + b->weight ? (a->squares + b->squares) / (a->weight + b->weight) : 0;
}

static double variance_factor(const struct trial *before, const struct trial *after)
{
	double inside = before->inside.weight + after->inside.weight;
	double outside = before->outside.weight + after->outside.weight;
	double share = outside ? inside / (inside + outside) : 0;

	return (1 - share) * usual_weight(&before->inside, &after->inside) +
	       share * usual_weight(&before->outside, &after->outside);
}

static double surprise(double expected, double excess)
{
	double observed = expected + excess;

	return observed > 0 && expected > 0 ? observed * log(observed / expected) : 0;
}

double noise_chance(const struct trial *before, const struct trial *after)
{
	double inside = before->inside.weight + after->inside.weight;
	double outside = before->outside.weight + after->outside.weight;
	double part = before->exposure / (before->exposure + after->exposure);
	double factor = variance_factor(before, after);
	double excess = before->inside.weight - part * inside, sum;

	if (!factor || fabs(excess) <= factor / 2)
		return 1;
	excess -= copysign(factor / 2, excess);
	sum = surprise(part * inside, excess) + surprise((1 - part) * inside, -excess) +
	      surprise(part * outside, -excess) + surprise((1 - part) * outside, excess);
	return erfc(sqrt(fmax(sum, 0) / factor));
}
