/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a label says. Names come and go for days, so unlike symbols a value is counted, and is freed
 * with its last user. While it lives, equal values are the same pointer, even from two sources.
 */
#ifndef FPSTAT_EVENT_VALUE_H
#define FPSTAT_EVENT_VALUE_H

#include "base/memory.h"

#define VALUE_MAX_COMMAND 160
#define VALUE_MAX_CREATORS 64

struct value {
	u64 id;		  /* from event_new_id() */
	const char *name; /* clean. A process's is "PID COMMAND", or "PID#2 COMMAND" if reused */

	/* Of a process. Otherwise @command is NULL. */
	const char *command;	     /* the end of @name */
	const struct value *creator; /* NULL if unknown */
	u64 start_ns;		     /* 0 if unknown */
	s32 pid;
};

/* Each value_get*() returns a reference, for value_put(). These two take NULL. */
const struct value *value_get(const struct value *value);
void value_put(const struct value *value);
DEFINE_SCOPED(const struct value *, value_put)

/* @text is untrusted. NULL if it is empty. */
const struct value *value_get_text(const char *text);

/* A new one has an empty command, and no creator. */
const struct value *value_get_process(s32 pid, u64 start_ns);

/* Renames a process for all its users, in place. @command is untrusted, and cut if too long. */
void value_set_command(const struct value *process, const char *command);

/*
 * Only the first creator counts. Set the outermost first: past VALUE_MAX_CREATORS the nearest are
 * skipped, so that a chain of processes, each starting the next, keeps no more of them alive.
 */
void value_set_creator(const struct value *process, const struct value *creator);

/* Whether @process, or one of its creators, has @pid. It takes NULL. */
bool value_descends_from(const struct value *process, s32 pid);

/* How many are alive. */
size_t value_count(void);

/* Never 0, and never the same twice. */
u64 event_new_id(void);

#endif
