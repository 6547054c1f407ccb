/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Watches hard interrupt handlers come and go, and gives each the ticks that fall due while it runs.
 * All streams share one set of probes, so a second stream adds next to nothing to an interrupt.
 */
#ifndef FPSAMPLE_HANDLERS_H
#define FPSAMPLE_HANDLERS_H

#include "ticker.h"

/* A stream with either of these needs the probes. */
#define FPSAMPLE_WATCH_FLAGS (FPSAMPLE_CONFIG_IRQS | FPSAMPLE_CONFIG_CAUSES)

/* The probes are attached while any stream holds them. May sleep. */
int fpsample_handlers_get(void);
void fpsample_handlers_put(void);

/* On the ticker's CPU, with interrupts off, like the rest. */
void fpsample_handlers_watch(struct fpsample_ticker *ticker);
void fpsample_handlers_unwatch(struct fpsample_ticker *ticker);

/* For a tick while the probes are resting: nobody knows what held it up, so it is counted as lost. */
void fpsample_handlers_drop_unwatched(u64 now_ns);

/* In a hard interrupt. Returns false if it is not known which handler is running. */
bool fpsample_handlers_describe(struct fpsample_job_handler *out);

#endif
