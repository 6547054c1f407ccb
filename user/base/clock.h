/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This process's clocks, in nanoseconds. To compare with a sample's time, use monotonic_ns(). */
#ifndef FPSTAT_BASE_CLOCK_H
#define FPSTAT_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 timespec_ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(&now);
}

#endif
