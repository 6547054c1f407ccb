/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The attributes of a sample that views group by, filters match, recordings store and exports carry.
 * All of those work from this table, so a new one is a row here, and a source or stage that sets it.
 */
#ifndef FPSTAT_EVENT_LABEL_H
#define FPSTAT_EVENT_LABEL_H

#include "event/value.h"

enum label {
	LABEL_TASK, /* no source sets it: charge_label() works it out from the task's name */
	LABEL_CLIENT,
	LABEL_COUNT
};

#define LABEL_BIT(label) (1U << (label))

static const struct label_kind {
	const char *name;	 /* in flags, JSON, recordings and exports */
	const char *filter_help; /* of the flag --NAME PATTERN; NULL for no such flag */
	const char *lacking;	 /* what follows the name of a file that does not have it */
	bool is_tasks_own;	 /* so an interrupt on top of the task is not charged to it */
} label_kinds[LABEL_COUNT] = {
	[LABEL_TASK] = {
		.name = "task",
		.filter_help = "only tasks of this name, as in 'irq/*'",
		.is_tasks_own = true,
	},
	[LABEL_CLIENT] = {
		.name = "client",
		.filter_help = "only work done for this Binder client",
		.lacking = "holds no Binder calls; make it with 'fpstat record --binder'",
	},
};

#define for_each_label(label) for (enum label label = 0; label < LABEL_COUNT; label++)

struct labels {
	const struct value *of[LABEL_COUNT]; /* NULL for none */
};

/* Takes a reference to each value, for labels_put(). */
static inline void labels_get(const struct labels *labels)
{
	for_each_label(label)
		value_get(labels->of[label]);
}

static inline void labels_put(const struct labels *labels)
{
	for_each_label(label)
		value_put(labels->of[label]);
}

#endif
