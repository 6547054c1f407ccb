/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that are alive: what each runs, and who started it. */
#ifndef FPSTAT_SOURCE_LIVE_PROCESSES_H
#define FPSTAT_SOURCE_LIVE_PROCESSES_H

#include "event/label.h"
#include "uapi/fpsample.h"

/* A GONE record can be lost, so past this many, those that were not heard of for longest go. */
#define MAX_PROCESSES 32768

/* All zeroes is an empty table. */
struct processes {
	struct process *by_host_pid;
};

/* Sets LABEL_PID and LABEL_PARENT in @labels, and takes no reference. */
void processes_describe(struct processes *processes, const struct fpsample_description *record,
			struct labels *labels);
void processes_fork(struct processes *processes, u32 creator_host_pid,
		    const struct fpsample_process *child);
void processes_remove(struct processes *processes, const struct fpsample_gone *record);
void processes_clear(struct processes *processes);

#endif
