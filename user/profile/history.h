/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ran on a CPU around each of a flight recorder's triggers. */
#ifndef FPSTAT_PROFILE_HISTORY_H
#define FPSTAT_PROFILE_HISTORY_H

#include "base/memory.h"
#include "profile/profile.h"

#define HISTORY_RUNS_BEFORE 16
#define HISTORY_RUNS_AFTER 3
#define HISTORY_MAX_TRIGGERS 256

/* Consecutive samples of one CPU that look alike. */
struct run {
	u64 from_ns, to_ns; /* when the first was due, and when the last was taken */
	u64 weight;
	const char *task;
	const struct function *function; /* NULL when idle */
	u8 context;
	bool masked;
};

struct runs {
	struct run items[HISTORY_RUNS_BEFORE + HISTORY_RUNS_AFTER];
	size_t count;
};

/* A trigger that belongs to no CPU stands once for each. */
struct triggered {
	const char *reason;
	u64 time_ns;
	u16 cpu;
	struct runs runs;
	size_t runs_before;
};

/* All zeroes is an empty one. */
struct history {
	VECTOR(struct triggered) triggers;
	u64 triggers_left_out;
	/* private */
	VECTOR(struct runs) latest; /* by CPU */
};

void history_deinit(struct history *history);
/* @key is NULL for a sample that is not shown. */
void history_add_sample(struct history *history, const struct event *event,
			const struct profile_key *key);
void history_add_mark(struct history *history, const struct event *event);

#endif
