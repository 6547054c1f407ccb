/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names those who took part in a delay, each with the stack that tells most about it. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_ACTORS_H
#define FPSTAT_SOURCE_LIVE_DELAYS_ACTORS_H

#include "source/live/delays/bill.h"
#include "source/live/threads.h"

/* Start with the first three set, and the rest zero. */
struct actors {
	const struct history *history;
	struct stacks *stacks;
	struct threads *threads;
	struct delay_draft draft;
	/* private */
	CACHE(u64, u8, 10) traits;	    /* by a function's id plus 1 */
	CACHE(u64, const char *, 10) locks; /* by address */
};

/* Each of these adds one actor to the draft. */

/* A thread where it left its CPU, began to wait, or woke another. */
struct actor *actors_add_thread(struct actors *actors, const struct fpsample_task *task,
				struct kept_stack stack, u64 time_ns);
/* Whoever made the step: an interrupt, if it was made in one, or else the task. */
struct actor *actors_add_maker(struct actors *actors, const struct moment *step);
struct actor *actors_add_culprit(struct actors *actors, const struct item *item);
/* @marker may be NULL. */
struct actor *actors_add_nobody(struct actors *actors, const char *marker);

/* Whether a thread that sleeps on a futex at @stack is waiting for a lock. */
bool actors_is_user_lock(struct actors *actors, s32 pid, struct kept_stack stack, u64 time_ns);
/* The symbol of a kernel lock, interned, or NULL. */
const char *actors_lock_name(struct actors *actors, u64 address);
/* Call when a module has come or gone. */
void actors_forget_locks(struct actors *actors);

#endif
