/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of ps that systrace saves beside a trace, under the line "PROCESS DUMP". */
#ifndef FPSTAT_BINDER_PROCESS_DUMP_H
#define FPSTAT_BINDER_PROCESS_DUMP_H

#include "base/table.h"
#include "event/event.h"

#define PROCESS_DUMP_TITLE "PROCESS DUMP"

struct listed_thread {
	struct task task; /* a main thread has the name of its process */
	bool is_announced;
	bool has_exited; /* so its tid may be another's now */
};

/* All zeroes is an empty one. */
struct process_dump {
	/* private */
	struct table threads; /* by tid */
	enum {
		LISTING_NONE,
		LISTING_PROCESSES,
		LISTING_THREADS,
		LISTING_OLD_PROCESSES, /* before Android 8 */
		LISTING_OLD_THREADS,
	} listing;
};

void process_dump_deinit(struct process_dump *dump);

/* Returns whether @line is a heading, or a row under one. */
bool process_dump_read_line(struct process_dump *dump, const char *line);
/* NULL if the thread is not listed, or has exited. */
struct listed_thread *process_dump_find(const struct process_dump *dump, s32 tid);
/* Gives @task what the trace left out: its process, a name, or its process's whole name. */
void process_dump_complete(const struct process_dump *dump, struct task *task);

#endif
