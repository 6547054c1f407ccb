/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The process and the name of each thread of this machine, as of the point that the trace has
 * reached: a trace record has only a tid, and /proc forgets a thread before its records are read.
 */
#ifndef FPSTAT_SOURCE_LIVE_ROSTER_H
#define FPSTAT_SOURCE_LIVE_ROSTER_H

#include <uthash.h>

#include "event/event.h"

#define TASK_NAME_BYTES 16

struct roster_entry {
	struct task task;
	char name[TASK_NAME_BYTES];
	bool mentioned; /* in an event, so its exit matters */
	bool announced; /* by a BINDER_PROCESS, under its present name */
	UT_hash_handle hh;
};

struct roster {
	struct roster_entry *entries;
	bool trusts_proc; /* it shows the pids that the trace has */
};

/* Lists the threads that exist now. */
void roster_init(struct roster *roster);
void roster_deinit(struct roster *roster);

/* Never NULL, though the pid and the name may be unknown. */
struct roster_entry *roster_get(struct roster *roster, s32 tid);
void roster_add(struct roster *roster, s32 pid, s32 tid, const char *name);
void roster_rename(struct roster_entry *entry, const char *name);
/* Takes the pid and the name from /proc. Returns whether the thread is there. */
bool roster_refresh(const struct roster *roster, struct roster_entry *entry);
void roster_remove(struct roster *roster, struct roster_entry *entry);

#endif
