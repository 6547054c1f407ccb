/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which task and which frames a sample is shown under, the same way for every view. */
#ifndef FPSTAT_EVENT_CHARGE_H
#define FPSTAT_EVENT_CHARGE_H

#include "event/event.h"

struct charge_options {
	bool idle;	  /* show the stacks of idle samples */
	bool off_cpu;	  /* show waits instead of samples */
	bool clones;	  /* keep .isra, .part and other clones apart */
	bool threads;	  /* keep ksoftirqd/0 apart from ksoftirqd/1 */
	bool interrupted; /* leave softirqs on top of the task that they interrupted */
	bool merge_cpus;  /* a profile's entries need not tell the CPU */
	u32 labels;	  /* a LABEL_BIT() for each that a profile keeps apart, besides the task */
};

/*
 * Returns the frames to show, innermost first and at least one. They are part of the sample's
 * stack, or else markers, which are put in @markers.
 */
struct stack charge_frames(const struct charge_options *options, const struct sample *sample,
			   struct frame markers[2]);

/*
 * Returns a reference to what a sample is shown under, or NULL for nothing. For LABEL_TASK that is
 * a name such as "dd", "ksoftirqd", "kworker:vmstat_update" or "[softirq]".
 */
const struct value *charge_label(const struct charge_options *options, const struct event *event,
				 enum label label);

/* Whether @pattern fits that. For LABEL_TASK, it may fit the name under any options, or none. */
bool charge_matches(const struct charge_options *options, const struct event *event,
		    enum label label, const char *pattern);

/* All that the frames and labels of a sample depend on: a key for caching work on them. */
struct likeness {
	u64 stack_id, task_id, circumstances, irq_name;
};

static inline struct likeness likeness_of(const struct event *event)
{
	const struct sample *sample = &event->sample;

	return (struct likeness){
		.stack_id = sample->stack->id,
		.task_id = event->task->id,
		.circumstances = (u64)sample->irq << 32 | (u64)event->cpu << 16 |
				 sample->context << 8 | (sample->flags & SAMPLE_MASKED),
		.irq_name = (uintptr_t)sample->irq_name,
	};
}

/* The frame that flame graphs and exports put inside the innermost one. NULL for ordinary time. */
static inline const char *state_marker(enum context context, bool masked)
{
	static const char *const waits[CONTEXT_COUNT] = {
		[CONTEXT_SLEEPING] = MARKER_SLEEPING,
		[CONTEXT_UNINTERRUPTIBLE] = MARKER_UNINTERRUPTIBLE,
		[CONTEXT_RUNNABLE] = MARKER_RUNNABLE,
	};

	return masked ? MARKER_MASKED : waits[context];
}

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

static inline bool charge_shows(const struct charge_options *options, enum context context)
{
	return options->idle || context != CONTEXT_IDLE;
}

#endif
