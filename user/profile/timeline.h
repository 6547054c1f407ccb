/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One board's load through time: a row for each step, and the breaks between its runs. */
#ifndef FPSTAT_PROFILE_TIMELINE_H
#define FPSTAT_PROFILE_TIMELINE_H

#include "base/calendar.h"
#include "base/table.h"
#include "event/charge.h"
#include "event/origin.h"

#define TIMELINE_CELLS 12
#define TIMELINE_MAX_ROWS 2000

/* CPU time, as the samples estimate it. Without samples, both are 0. */
struct load {
	u64 all_ns, busy_ns;
};

static inline double load_percent(struct load load)
{
	return percent(load.busy_ns, load.all_ns);
}

struct share {
	const char *name;
	const struct function *function; /* NULL for a task */
	u64 ns;
};

struct shares {
	VECTOR(struct share) list; /* largest first */
};

struct row {
	struct period period;
	struct load load;
	struct load cells[TIMELINE_CELLS];
	u64 by_context[CONTEXT_COUNT];
	u64 masked_ns, lost_ns;
	/* The tick that waited longest for interrupts to be served; 0 if none did. */
	u64 stall_ns, stall_at_ns;
	const struct function *stall_in;
	/* private */
	struct table tasks, functions;
	struct load slots[];
};

struct peak {
	struct period period;
	struct load load;
};

/* A gap, a reboot or both. */
struct hiatus {
	struct period period; /* without samples; empty if a clock that is wrong hides it */
	const char *boot;     /* the kernel's release after a reboot; otherwise NULL */
};

struct timeline {
	struct sink sink;
	const char *host;
	u64 start_ns, step_ns;	   /* of the rows */
	VECTOR(struct row *) rows; /* NULL for a step without samples */
	VECTOR(struct hiatus) hiatuses;
	struct period covered;
	struct origin first; /* of its sources */
	u64 lost_records;
	bool is_unsynchronised; /* some boot's calendar stayed so */
	/* private */
	struct origin origin; /* of the present source */
	u64 last_ns;
	bool source_is_new, has_rebooted, is_in_doubt;
	struct timeline_shortcuts *shortcuts;
};

/* Rows begin at whole steps of local time, from the one that holds @from_ns. */
struct timeline *timeline_create(const char *host, u64 from_ns, u64 step_ns);
void timeline_destroy(struct timeline *timeline);

/* Call it before the events of each source, in order of time. @origin has a rate and a calendar. */
void timeline_begin_source(struct timeline *timeline, const struct origin *origin);
/* Notes the gaps at either end of @period, in which samples could have been. */
void timeline_finish(struct timeline *timeline, struct period period);

/* The busiest minute of a row; or of one that is ten minutes or less, the busiest IDLE_SUM_NS. */
struct peak timeline_peak(const struct timeline *timeline, const struct row *row);
/* Of the busy time. The caller frees the list. */
struct shares row_tasks(const struct row *row);
struct shares row_functions(const struct row *row);

#endif
