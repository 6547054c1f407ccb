/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two runs differ by more than the luck of sampling. */
#ifndef FPSTAT_PROFILE_NOISE_H
#define FPSTAT_PROFILE_NOISE_H

/* Some samples: the sum of their weights, and of the weights' squares. */
struct tally {
	double weight, squares;
};

struct trial {
	struct tally inside;  /* the samples of the function or stack in question */
	struct tally outside; /* all others; all zeroes to compare weights rather than shares */
	double exposure;      /* what @inside would be in proportion to, had nothing changed */
};

/* The chance of a difference as large, either way, between two runs of the same thing. */
double noise_chance(const struct trial *before, const struct trial *after);

#endif
