/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns Binder events into calls. docs/binder.md describes the rules. */
#ifndef FPSTAT_BINDER_TRACKER_H
#define FPSTAT_BINDER_TRACKER_H

#include "base/memory.h"
#include "binder/call.h"
#include "binder/tracepoint.h"

struct binder_tracker *binder_tracker_create(struct binder_observer *observer);
/* Tells the observer nothing more. */
void binder_tracker_destroy(struct binder_tracker *tracker);
DEFINE_SCOPED(struct binder_tracker *, binder_tracker_destroy)

/* Takes events of any type, in the order of time. */
void binder_tracker_put(struct binder_tracker *tracker, const struct event *event);
/* Ends what is still in flight. */
void binder_tracker_finish(struct binder_tracker *tracker);

/* The client that began the chain that thread @tid is serving, or NULL. */
const char *binder_tracker_client(const struct binder_tracker *tracker, s32 tid);
const struct binder_totals *binder_tracker_totals(const struct binder_tracker *tracker);
/* How many calls and threads it holds. */
size_t binder_tracker_in_flight(const struct binder_tracker *tracker);

#endif
