/* SPDX-License-Identifier: GPL-2.0-only */
/* Records the steps of work items, softirqs and timers. The reader joins them. May sleep. */
#ifndef FPSAMPLE_JOBS_H
#define FPSAMPLE_JOBS_H

#include "writer.h"

/* Each does nothing if it already holds. The caller keeps them from running at once. */
int fpsample_jobs_start(struct fpsample_writers *writers);
void fpsample_jobs_stop(struct fpsample_writers *writers);
/* Stops while ticks go on, and so first tells the reader of a loss. */
void fpsample_jobs_break_off(struct fpsample_writers *writers);

#endif
