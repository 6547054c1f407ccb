/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc says of a process's code. These calls leave no message, and any thread may make them. */
#ifndef FPSTAT_SOURCE_LIVE_USER_PROCFS_H
#define FPSTAT_SOURCE_LIVE_USER_PROCFS_H

#include <stdio.h>

#include "symbols/perf_map.h"

#define VDSO_PATH "[vdso]"

/* A stretch of a process's code, as the kernel reports it. */
struct code_range {
	u64 start, end;
	u64 offset;	   /* in the file */
	u64 device, inode; /* 0 if there is none */
	const char *path;  /* untrusted, and perhaps no longer that file's */
};

/* Returns whether to go on. @range lasts for the call. */
typedef bool code_range_fn(void *context, const struct code_range *range);

/* Whether /proc is that of our own pid namespace. Otherwise its numbers are others' processes. */
bool procfs_is_ours(void);
void procfs_read_code(s32 pid, code_range_fn *take_range, void *context);
/* The same from the text of a maps file. */
void procfs_parse_code(FILE *maps, code_range_fn *take_range, void *context);

/* The process's root, as untrusted_find() takes it; or -1. */
int procfs_open_root(s32 pid);
/* False if the process is gone. Otherwise @owner->root is the caller's to close. */
bool procfs_find_owner(s32 pid, struct perf_map_owner *owner);

#endif
