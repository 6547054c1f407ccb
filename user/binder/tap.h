/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A live source: this machine's Binder events, merged by time with the device's. */
#ifndef FPSTAT_BINDER_TAP_H
#define FPSTAT_BINDER_TAP_H

#include "source/live/device.h"

/* Starts tracing, then sampling. The source owns *@device, which is there to be polled and stopped. */
struct source *binder_tap_open(struct device_options options, struct source **device);

#endif
