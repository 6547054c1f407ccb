/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which kernel and board this is, and how its clocks stand. */
#ifndef FPSTAT_SOURCE_LIVE_MACHINE_H
#define FPSTAT_SOURCE_LIVE_MACHINE_H

#include "event/origin.h"

/* How far this process's time namespace sets its CLOCK_MONOTONIC ahead of the kernel's. */
s64 machine_clock_offset_ns(void);

/* Also sets the calendar time of @origin->start_ns. */
void machine_describe(struct origin *origin);

/* Whether this process is in a pid namespace other than the host's. */
bool machine_has_own_pids(void);
/* Whether it has CAP_SYS_PTRACE. */
bool machine_may_trace(void);

#endif
