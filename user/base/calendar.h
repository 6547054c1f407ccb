/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times of day as people type and read them, in the local zone. Here a time is Unix nanoseconds. */
#ifndef FPSTAT_BASE_CALENDAR_H
#define FPSTAT_BASE_CALENDAR_H

#include "base/units.h"

#define NSEC_PER_MINUTE (60 * NSEC_PER_SEC)
#define NSEC_PER_HOUR (60 * NSEC_PER_MINUTE)
#define NSEC_PER_DAY (24 * NSEC_PER_HOUR)

/* From the first time, up to but without the second. */
struct period {
	u64 from_ns, to_ns;
};

#define ALL_TIME ((struct period){ 0, UINT64_MAX })

static inline bool period_is_all(struct period period)
{
	return !period.from_ns && period.to_ns == UINT64_MAX;
}

static inline bool period_holds(struct period period, u64 time_ns)
{
	return time_ns >= period.from_ns && time_ns < period.to_ns;
}

static inline bool periods_meet(struct period a, struct period b)
{
	return a.from_ns < b.to_ns && b.from_ns < a.to_ns;
}

/* Makes @period hold @time_ns. All zeroes is one that holds nothing yet. */
static inline void period_widen(struct period *period, u64 time_ns)
{
	period->from_ns = period->to_ns ? min(period->from_ns, time_ns) : time_ns;
	period->to_ns = max(period->to_ns, time_ns + 1);
}

u64 calendar_now_ns(void);

/*
 * Either end may be NULL. A bare "03:00" is the last such time, or for @until the first after
 * @since. A time that the zone has twice, or never, is refused.
 */
int period_parse(const char *since, const char *until, u64 now_ns, struct period *period);
/* Whole days keep the time of day, also across a change to summer time. */
struct period period_earlier(struct period period, u64 by_ns);

/* @format is for strftime(). */
struct formatted format_time(const char *format, u64 time_ns);
#define TIME_IN_FULL "%F %T"
/* "from 2027-03-01 03:00:00 to 04:00:00", "since ..." or "before ...". The caller frees it. */
char *period_describe(struct period period);
/* How far the local zone is ahead of UTC at that time. */
s64 calendar_zone_ns(u64 time_ns);

#endif
