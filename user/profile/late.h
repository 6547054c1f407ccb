/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How late each thread ran, and its worst delays whole. The memory has a limit. */
#ifndef FPSTAT_PROFILE_LATE_H
#define FPSTAT_PROFILE_LATE_H

#include "base/histogram.h"
#include "profile/coverage.h"

/* Past this, the half that would be listed last is dropped. */
#define LATE_MAX_THREADS 1024
#define LATE_MAX_WORST 100
#define LATE_FEW_WORST 3

struct worst {
	struct occasion end;
	u64 length_ns;
	u16 cpu;
	struct actor waiter;
	struct delay delay; /* it has at least one part */
};

struct late_thread {
	s32 pid, tid;
	char *name; /* clean */
	struct labels labels;
	s8 priority;
	bool is_kernel, is_favoured;
	struct histogram lengths;
	u64 voided;
	u64 as_ordinary; /* delays of a real-time thread from when it was not, which do not count */
	VECTOR(struct worst) worst; /* the longest first */
};

struct late_threads {
	VECTOR(const struct late_thread *) list;
};

/* Start with late_init(). */
struct late {
	struct sink sink;
	struct coverage coverage;
	u64 dropped_threads;
	/* private */
	u32 nr_worst;
	s32 favoured_parent;
	struct late_entry *entries;
};

/*
 * With @nr_worst at 0, each thread keeps its worst delay, and a sole thread LATE_FEW_WORST. The
 * threads of what @favoured_parent has started come first; 0 for none.
 */
void late_init(struct late *late, u32 nr_worst, s32 favoured_parent);
void late_deinit(struct late *late);

/*
 * Then come real-time programs, other programs, the kernel and fpstat itself, each by its worst.
 * Free list.items.
 */
struct late_threads late_rank(const struct late *late);

static inline bool late_is_empty(const struct late *late)
{
	return !late->entries;
}

static inline u64 late_max_ns(const struct late_thread *thread)
{
	return thread->worst.count ? thread->worst.items->length_ns : 0;
}

#endif
