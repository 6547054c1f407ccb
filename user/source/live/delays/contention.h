/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracker's part for locks: who waits for which, and who holds it meanwhile. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_CONTENTION_H
#define FPSTAT_SOURCE_LIVE_DELAYS_CONTENTION_H

#include "source/live/delays/state.h"

void contention_wait(struct tracker *self, const struct fpsample_step *step);
int contention_done(struct tracker *self, const struct fpsample_step *step);

/* If the futex that @life sleeps on is a lock, begins a wait from then on, and returns true. */
bool contention_begin_futex_lock(struct tracker *self, struct life *life, u32 holder);
/* A task, which is the wait's waker, is waking @life from a futex. */
int contention_wake_futex(struct tracker *self, struct life *life);

#endif
