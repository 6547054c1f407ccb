/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drops the samples, waits and delays that the user did not ask for, and counts the ticks among them. */
#ifndef FPSTAT_STAGE_FILTER_H
#define FPSTAT_STAGE_FILTER_H

#include <sched.h>

#include "event/charge.h"
#include "event/origin.h"

#define FILTER_MASKED (1U << CONTEXT_COUNT)

/* All zeroes lets everything through. Patterns are the shell's, or names as views show them. */
struct filter {
	cpu_set_t cpus;
	struct {
		s32 items[64];
		size_t count;
	} pids;
	bool children;		       /* of those pids too, and theirs */
	u32 contexts;		       /* a bit for each enum context, and FILTER_MASKED */
	u64 from_ns, to_ns;	       /* since the start */
	const char *function, *module; /* anywhere in the stack */
	const char *labels[LABEL_COUNT];
};

/* A LABEL_BIT() for each label that it needs. */
u32 filter_labels(const struct filter *filter);

/* Returns NULL if the filter would drop nothing. @filter and @charge must outlive the stage. */
struct stage *filter_create(const struct filter *filter, const struct charge_options *charge,
			    const struct origin *origin);

#endif
