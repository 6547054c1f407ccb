/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Mixes this machine's Binder events into a live stream, in the order of time. */
#ifndef FPSTAT_BINDER_TAP_H
#define FPSTAT_BINDER_TAP_H

#include "event/event.h"

/* Starts tracing. Returns NULL after fail(). */
struct stage *binder_tap_create(void);

#endif
