/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers, durations and sets of CPUs as people type and read them. */
#ifndef FPSTAT_BASE_UNITS_H
#define FPSTAT_BASE_UNITS_H

#include <sched.h>

#include "base/types.h"

int parse_number(const char *text, u64 low, u64 high, u64 *number);
/* "2ms", "1.5s", "3m"; also ns, us, h, d and w. A bare number is seconds. */
int parse_duration(const char *text, u64 *duration_ns);
/* "500M", "1.5G", "64KiB": all are powers of 1024. A bare number is bytes. */
int parse_size(const char *text, u64 *bytes);
/* "0,2-3" */
int cpus_parse(const char *list, cpu_set_t *cpus);

/* Returned by value, so that several can stand in one printf(): format_duration(ns).text */
struct formatted {
	char text[24];
};

/* Three significant digits and a unit: "850ns", "1.25ms", "12.0s". */
struct formatted format_duration(u64 duration_ns);
/* The two largest units, to the nearest second: "45s", "7m55s", "3h", "2d5h". */
struct formatted format_span(u64 duration_ns);
/* "640 KiB", "1.5 GiB". */
struct formatted format_size(u64 bytes);

/* The ending of a noun that follows @count. */
static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static inline double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* The samples' clock: CLOCK_MONOTONIC, as the kernel has it. */
u64 monotonic_ns(void);
/* In a time namespace, this process's clock is ahead of that by @offset_ns. */
void monotonic_set_offset(s64 offset_ns);

#endif
