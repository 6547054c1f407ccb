/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits for locks: by lock, and for each by who waited and who held it. The memory has a limit. */
#ifndef FPSTAT_PROFILE_LOCKS_H
#define FPSTAT_PROFILE_LOCKS_H

#include "base/table.h"
#include "profile/coverage.h"

/* Further locks are one, MARKER_OTHERS, and further stacks count only in their lock's totals. */
#define LOCKS_MAX 1024
#define LOCKS_MAX_STACKS 8192

struct lock_totals {
	u64 count, total_ns, max_ns;
};

/* Threads of one name at one stack: waiters, or holders. */
struct lock_party {
	struct lock_totals totals;
	u64 doing_ns[DOING_COUNT]; /* of a holder */
	/* The first such thread. Then a futex's waker, or whoever held a holder up. */
	struct actor actors[DELAY_MAX_CHAIN];
	u8 nr_actors;
};

struct lock_parties {
	VECTOR(struct lock_party *) list;
};

struct lock {
	struct lock_totals totals;
	const char *name;
	u8 type;
	u64 unfinished; /* of its waits */
	struct lock_parties waiters, holders;
};

/* Start with locks_init(). */
struct locks {
	struct sink sink;
	struct coverage coverage;
	VECTOR(struct lock *) list;
	u64 voided; /* waits */
	/* private */
	struct table by_name, parties;
	VECTOR(uintptr_t) key;
};

void locks_init(struct locks *locks);
void locks_deinit(struct locks *locks);
/* Puts the locks, and the parties of each, in falling order of their total time. */
void locks_sort(struct locks *locks);

#endif
