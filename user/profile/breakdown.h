/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile's weight, kept apart by time and by all that a filter looks at, so that a view can
 * filter afterwards and get what the command line would have.
 */
#ifndef FPSTAT_PROFILE_BREAKDOWN_H
#define FPSTAT_PROFILE_BREAKDOWN_H

#include "profile/profile.h"

/* Slots grow, through round lengths, to stay within these. */
#define BREAKDOWN_MAX_SLOTS 500
#define BREAKDOWN_MAX_CELLS 1000000

/* What --task and -p also know a sample by, whatever it is shown under. Any may be NULL. */
struct aliases {
	const struct value *thread;	 /* its own name, such as "kworker/0:1" */
	const struct value *interrupted; /* what it is shown under if softirqs stay on top */
	const struct value *process;
};

/* The table_key() of a struct cell. Both pointers are to values in tables, and so have an index. */
struct cell_key {
	const struct profile_entry *entry;
	const struct aliases *aliases;
	u64 slot;
};

struct cell {
	u64 weight, squares;
};

/* The table_key() of a struct loss. */
struct loss_key {
	u64 cpu;
	u64 slot; /* 0 with CPU_UNKNOWN: what was lost of no particular CPU has no time */
};

struct breakdown {
	struct sink sink; /* fills the profile too */
	struct profile *profile;
	struct table cells, losses;
	u64 slot_ns;		   /* 0 if all is in one slot */
	u64 first_slot, last_slot; /* they take in delays too */
	bool is_dated; /* slots begin at round times of day, and not at the source's start */
	/* private */
	u64 offset_ns;
	struct profile *unshown; /* has the entries of idle samples, if the profile does not */
	struct table aliases;
	struct breakdown_shortcuts *shortcuts;
};

/* @profile must outlive it. */
struct breakdown *breakdown_create(struct profile *profile, bool by_time);
void breakdown_destroy(struct breakdown *breakdown);
DEFINE_SCOPED(struct breakdown *, breakdown_destroy)

/* For a caller that fills the profile itself: @entry is what profile_add() gave for @event. */
void breakdown_add(struct breakdown *breakdown, const struct event *event,
		   const struct profile_entry *entry, u64 square);

/* The slot of an event's time. */
u64 breakdown_slot(const struct breakdown *breakdown, u64 time_ns);
/* When @slot begins: in Unix nanoseconds if it is dated, and otherwise since the source's start. */
u64 breakdown_slot_start(const struct breakdown *breakdown, u64 slot);

#endif
