/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's reports of forks, execs, exits and new code, from a dummy perf event on each CPU. */
#ifndef FPSTAT_SOURCE_LIVE_USER_SIDEBAND_H
#define FPSTAT_SOURCE_LIVE_USER_SIDEBAND_H

#include "source/live/user/procfs.h"

enum report_kind {
	REPORT_FORK, /* of a process, not of a thread */
	REPORT_EXEC,
	REPORT_CODE,
	REPORT_EXIT, /* of its first thread; others may go on */
	REPORT_LOSS, /* from this time on, reports may be missing */
};

/* Pids are those of our own namespace. Nothing reports that code is unmapped. */
struct report {
	enum report_kind kind;
	s32 pid, parent_pid;
	u64 time_ns;
	struct code_range range;
};

/* @report lasts for the call. */
typedef void report_fn(void *context, const struct report *report);

/* Returns NULL after fail(). */
struct sideband *sideband_create(void);
void sideband_destroy(struct sideband *sideband);

/* An epoll descriptor, with an event whenever there are new reports. */
int sideband_fd(const struct sideband *sideband);
/* Gives all that there are, in order of time only for each CPU. */
void sideband_read(struct sideband *sideband, report_fn *take_report, void *context);
/* An event ends when its CPU goes offline. This opens them all anew, and drops what they hold. */
int sideband_reopen(struct sideband *sideband);

#endif
