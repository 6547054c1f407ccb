/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which kernel and board this is, and how its clocks stand. */
#ifndef FPSTAT_SOURCE_LIVE_MACHINE_H
#define FPSTAT_SOURCE_LIVE_MACHINE_H

#include "event/origin.h"

/* How far this process's time namespace sets its CLOCK_MONOTONIC ahead of the kernel's. */
s64 machine_clock_offset_ns(void);

/* Interned; NULL if unknown. */
const char *machine_boot_id(void);
/* It calls machine_date() too. */
void machine_describe(struct origin *origin);
/* Sets the times of the boot and of @origin->start_ns, by the calendar as it now stands. */
void machine_date(struct origin *origin);
/* Whether NTP or its like has told the kernel that the calendar is right. */
bool machine_is_synchronised(void);

/* Of this process; 0 if unknown. */
u64 machine_resident_bytes(void);
/* Whether this process is in a pid namespace other than the host's. */
bool machine_has_own_pids(void);
/* Whether it has CAP_SYS_PTRACE. */
bool machine_may_trace(void);

#endif
