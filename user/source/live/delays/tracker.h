/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns STEP records, which must come in order of time, into EVENT_DELAYs. A delay that ends with a
 * switch is delivered at the next step of its CPU that tells who the thread is.
 */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_TRACKER_H
#define FPSTAT_SOURCE_LIVE_DELAYS_TRACKER_H

#include "source/live/stacks.h"
#include "source/live/threads.h"

/* @stacks and @threads must outlive it. */
struct tracker *tracker_create(struct stacks *stacks, struct threads *threads, u32 nr_cpus);
void tracker_destroy(struct tracker *tracker);

int tracker_step(struct tracker *tracker, const struct fpsample_step *step, struct sink *sink);
void tracker_sample(struct tracker *tracker, const struct fpsample_sample *sample);
/* Voids the delays in progress, and those that begin before the ring has a step again. */
int tracker_lose_steps(struct tracker *tracker, const struct fpsample_loss *loss,
		       struct sink *sink);
/* Call when a module has come or gone. */
void tracker_forget_names(struct tracker *tracker);
/* Delivers the delays in progress, as unfinished. */
int tracker_finish(struct tracker *tracker, struct sink *sink);

#endif
