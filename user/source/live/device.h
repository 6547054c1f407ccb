/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Live events from /dev/fpsample. */
#ifndef FPSTAT_SOURCE_LIVE_DEVICE_H
#define FPSTAT_SOURCE_LIVE_DEVICE_H

#include <sched.h>

#include "source/source.h"

enum user_stacks {
	USER_STACKS_OFF,
	USER_STACKS_IF_POSSIBLE,
	USER_STACKS_OR_NOTICE, /* likewise, but it says why not */
	USER_STACKS_ON,
};

enum delays {
	DELAYS_OFF,
	DELAYS_TOO,
	DELAYS_ALONE, /* without the samples */
};

/* All zeroes is every CPU with the module's defaults. */
struct device_options {
	u32 hz;
	u32 depth;
	u32 buffer_kb;
	cpu_set_t cpus;
	bool host_pids; /* even in a pid namespace */
	enum user_stacks user;
	enum delays delays;
	bool waits;
	u64 min_wait_ns;
	u32 labels;	/* a LABEL_BIT() for each that must be had. Only LABEL_CAUSE costs more */
	bool is_frugal; /* spends a little time to save memory */
	u32 wakeup_ms;	/* the longest that an event waits in a ring; 0 for a second */
};

/* Starts sampling. Each read delivers what the rings hold, and ends with an EVENT_SYNC. */
struct source *device_open(const struct device_options *options);
/* Polls as readable when a batch is due. Ask anew before each sleep, and read after it. */
int device_fd(struct source *source);
/*
 * Changes device_options.labels, but not the origin. If one cannot be had, it fails and changes
 * nothing. Call it between reads, and not after device_stop().
 */
int device_ask(struct source *source, u32 labels);
/* After this the next read is the last. */
int device_stop(struct source *source);

#endif
