/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ran on a CPU around each of a flight recorder's triggers. */
#ifndef FPSTAT_PROFILE_SURROUNDINGS_H
#define FPSTAT_PROFILE_SURROUNDINGS_H

#include "base/memory.h"
#include "profile/profile.h"

#define RUNS_BEFORE 16
#define RUNS_AFTER 3
#define MAX_TRIGGERS 256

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
	struct run items[RUNS_BEFORE + RUNS_AFTER];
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

/* All zeroes is none yet. */
struct surroundings {
	VECTOR(struct triggered) triggers;
	u64 triggers_left_out;
	/* private */
	VECTOR(struct runs) latest; /* by CPU */
};

void surroundings_deinit(struct surroundings *surroundings);
/* @key is NULL for a sample that is not shown. */
void surroundings_add_sample(struct surroundings *surroundings, const struct event *event,
			     const struct profile_key *key);
void surroundings_add_mark(struct surroundings *surroundings, const struct event *event);

#endif
