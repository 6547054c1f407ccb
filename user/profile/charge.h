/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which task and which frames a sample is shown under, the same way for every view. */
#ifndef FPSTAT_PROFILE_CHARGE_H
#define FPSTAT_PROFILE_CHARGE_H

#include "event/event.h"

struct charge_options {
	bool idle;	  /* show the stacks of idle samples */
	bool off_cpu;	  /* show waits instead of samples */
	bool clones;	  /* keep .isra, .part and other clones apart */
	bool threads;	  /* keep ksoftirqd/0 apart from ksoftirqd/1 */
	bool interrupted; /* leave softirqs on top of the task that they interrupted */
};

/*
 * Returns the frames to show, innermost first and at least one. They are part of the sample's
 * stack, or else markers, which are put in @markers.
 */
struct stack charge_frames(const struct charge_options *options, const struct sample *sample,
			   struct frame markers[2]);

/* An interned name, such as "dd", "ksoftirqd", "kworker:vmstat_update" or "[softirq]". */
const char *charge_task(const struct charge_options *options, const struct event *event);

static inline const struct function *charge_function(const struct charge_options *options,
						     const struct symbol *symbol)
{
	return options->clones ? symbol->clone : symbol->function;
}

/* Whether a view of these options is about @event at all, and whether it shows its stack. */
static inline bool charge_counts(const struct charge_options *options, const struct event *event)
{
	return event->type == (options->off_cpu ? EVENT_WAIT : EVENT_SAMPLE);
}

static inline bool charge_shows(const struct charge_options *options, const struct sample *sample)
{
	return options->idle || sample->context != CONTEXT_IDLE;
}

#endif
