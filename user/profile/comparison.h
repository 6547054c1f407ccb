/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changed between two runs. */
#ifndef FPSTAT_PROFILE_COMPARISON_H
#define FPSTAT_PROFILE_COMPARISON_H

#include "profile/breakdown.h"
#include "profile/chain.h"

/* The chance that two runs of the same thing show any significant change of a function at all. */
#define COMPARISON_RISK 0.01

enum when {
	BEFORE,
	AFTER
};

/* One of the two runs: its profile, and what tells its noise. */
struct side {
	struct sink sink;
	/* Bare addresses differ between boots, and unnamed functions between builds: both are "[unknown]". */
	struct profile *profile;
	/* Of all the weights, divided by @squares_scale like those of the entries. */
	u64 squares;
	double squares_scale;
	bool drops_user; /* set it before the first event, to see user code as a run without --user does */
	struct breakdown *breakdown; /* likewise, if one is wanted; the side then owns it */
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

struct comparison_options {
	enum group group;
	/* Both runs did the same job: compare weights, as shares of the first run's total. */
	bool absolute;
	const char *only; /* a pattern for the subjects and stacks; NULL for all */
};

struct change {
	u64 weights[2];	    /* by enum when */
	double percents[2]; /* likewise */
	bool significant;   /* beyond the noise, given how many changes were looked at */
};

static inline double change_points(const struct change *change)
{
	return change->percents[AFTER] - change->percents[BEFORE];
}

struct subject_change {
	struct subject subject;
	struct change self, total;
	bool spare; /* time that is not the kernel's, which grows when the kernel gets cheaper */
};

struct stack_change {
	const struct chain *chain;
	struct change change;
};

struct stack_changes {
	VECTOR(struct stack_change) stacks; /* heaviest first */
};

struct comparison {
	const struct side *sides[2];
	struct comparison_options options;
	VECTOR(struct subject_change) subjects;
	struct stack_changes unmatched[2]; /* [BEFORE] have vanished, and [AFTER] have appeared */
	/* private */
	struct chains *chains[2];
};

/* Samples compare with the events that they stand for. */
static inline bool units_compare(enum unit a, enum unit b)
{
	return (a == UNIT_EVENTS ? UNIT_SAMPLES : a) == (b == UNIT_EVENTS ? UNIT_SAMPLES : b);
}

/* The sides must have units that compare, some weight, and outlive the comparison. */
struct comparison *comparison_create(const struct side *before, const struct side *after,
				     const struct comparison_options *options);
void comparison_destroy(struct comparison *comparison);
DEFINE_SCOPED(struct comparison *, comparison_destroy)

/* The weight that counts as 100% in a run. */
double comparison_whole(const struct comparison *comparison, enum when when);

/* If not, no change is significant. */
bool comparison_can_judge(const struct comparison *comparison);

/* Significant changes first, then the largest. */
void comparison_sort(struct comparison *comparison, bool by_total);

/* Whether self or total grew significantly, and by more than @points of a hundred. */
bool change_is_regression(const struct subject_change *change, double points);

#endif
