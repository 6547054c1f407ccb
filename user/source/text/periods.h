/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A period is a weight. Where perf's are even, as those of a clock are, its samples are counted, so
 * that they compare with fpstat's. Where they are not, each sample weighs its period.
 */
#ifndef FPSTAT_SOURCE_TEXT_PERIODS_H
#define FPSTAT_SOURCE_TEXT_PERIODS_H

#include "event/origin.h"

/* All zeroes has seen none. */
struct periods {
	/* private */
	u64 seen, least, most;
	bool are_weights;
	u64 usual;
	u64 carry, uneven;
};

/* Takes note of a period in the file's head. */
void periods_survey(struct periods *periods, u64 period);
/* Sets the unit and period of @origin, after the survey. */
void periods_decide(struct periods *periods, const char *event, struct origin *origin);

/* The weight of the next sample. It may be 0. */
u64 periods_weigh(struct periods *periods, u64 period);
/* Tells if the head was no guide to the rest of @file. */
void periods_report(const struct periods *periods, const char *file);

#endif
