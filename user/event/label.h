/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The attributes of a sample that views group by, filters match, recordings store and exports carry.
 * All of those work from this table, so a new one is a row here, and a source or stage that sets it.
 */
#ifndef FPSTAT_EVENT_LABEL_H
#define FPSTAT_EVENT_LABEL_H

#include "event/value.h"

/* Recordings store these values, so a new one goes last. */
enum label {
	LABEL_TASK,   /* no source sets it: charge_label() works it out from the task's name */
	LABEL_PID,    /* a process */
	LABEL_PARENT, /* likewise */
	LABEL_CGROUP, /* a path */
	LABEL_CAUSE,  /* a process, or a marker */
	LABEL_CLIENT,
	LABEL_HOST, /* set when a file is read, from its origin */
	LABEL_COUNT
};

#define LABEL_BIT(label) (1U << (label))

#define CLIENT_HELP "only work done for this Binder client"

static const struct label_kind {
	const char *name;	 /* in flags, JSON and exports */
	const char *export_name; /* if pprof has another use for that */
	const char *title;	 /* if the page has a plainer word for a row */
	const char *filter_help; /* of the flag --NAME PATTERN; NULL for no such flag */
	char letter;		 /* of that flag, where perf has one */
	const char *lacking;	 /* what follows the name of a file that does not have it */
	char key;		 /* that shows it on the screen; 0 for none */
	bool has_parts;		 /* there a row opens into a table, before any stacks */
	enum label parts;	 /* which that table ranks */
	bool is_tasks_own;	 /* so an interrupt on top of the task is not charged to it */
	bool nests;		 /* a filter for "a" takes in "a/b" */
	bool is_path;		 /* so a pattern takes in all below, and tables shorten it */
} label_kinds[LABEL_COUNT] = {
	[LABEL_TASK] = {
		.name = "task",
		.filter_help = "only tasks of this name, as in 'irq/*'",
		.key = 'T',
		.nests = true,
		.is_tasks_own = true,
	},
	[LABEL_PID] = {
		.name = "pid",
		.export_name = "process",
		.title = "process",
		.lacking = "lacks command lines and start times, so a pid that was reused is one row",
		.key = 'P',
		.is_tasks_own = true,
	},
	[LABEL_PARENT] = {
		.name = "parent",
		.filter_help = "only processes that this one started, as in '*backup.sh'",
		.lacking = "lacks parents, which older releases and other tools do not store; "
			   "make it again with 'fpstat record'",
		.key = 'R',
		.has_parts = true,
		.is_tasks_own = true,
	},
	[LABEL_CGROUP] = {
		.name = "cgroup",
		.filter_help = "only this cgroup and those below it, as in cron.service",
		.letter = 'G',
		.lacking = "lacks cgroups: it is from an older release, another tool or a kernel "
			   "without cgroups; make it again with 'fpstat record', or use -g pid",
		.key = 'C',
		.has_parts = true,
		.parts = LABEL_PID,
		.is_tasks_own = true,
		.nests = true,
		.is_path = true,
	},
	[LABEL_CAUSE] = {
		.name = "cause",
		.filter_help = "only work that this process, interrupt or timer asked for",
		.lacking = "lacks causes; make it with 'fpstat record -g cause'",
		.key = 'W',
		.has_parts = true,
	},
	[LABEL_CLIENT] = {
		.name = "client",
		.filter_help = CLIENT_HELP,
		.lacking = "holds no Binder calls; make it with 'fpstat record --binder'",
	},
	[LABEL_HOST] = {
		.name = "host",
		.filter_help = "only boards of this name",
	},
};

/* Causes that are no process, beside MARKER_IRQ, MARKER_IPI and MARKER_UNKNOWN. */
#define MARKER_TIMER "[timer:" /* "function]" */
#define MARKER_SEVERAL "[several]"
/* The values that a long live run has had to let go. */
#define MARKER_OTHERS "[others]"

#define for_each_label(label) for (enum label label = 0; label < LABEL_COUNT; label++)

/* @value's name as tables show it. The caller frees it. */
char *label_brief(enum label label, const struct value *value);

/* By its name; a process also by its pid or its command. @value may be NULL, which is "[none]". */
bool label_matches(enum label label, const struct value *value, const char *pattern);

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
