/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names that a process gives its generated code, in /tmp/perf-PID.map. The file is untrusted. */
#ifndef FPSTAT_SYMBOLS_PERF_MAP_H
#define FPSTAT_SYMBOLS_PERF_MAP_H

#include <sys/types.h>

#include "event/symbol.h"

/* Whose map it is. */
struct perf_map_owner {
	int root;  /* the process's, as untrusted_find() takes it */
	s32 pid;   /* in its own pid namespace */
	uid_t uid; /* only a file of this user's is believed; -1 for any that all may read */
	u64 since_unix_ns; /* one last written before this is an earlier process's */
};

/* Owns @owner->root. The file need not be there yet. */
struct perf_map *perf_map_create(const struct perf_map_owner *owner);
void perf_map_destroy(struct perf_map *map);

/* Reads what has been added since the last call. Returns whether any name may have changed. */
bool perf_map_refresh(struct perf_map *map);
/* The SYMBOL_USER that holds @address, by the last line that covers it; or NULL. */
const struct symbol *perf_map_find(struct perf_map *map, u64 address);

#endif
