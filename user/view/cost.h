/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What fpstat itself costs. The module's ticks are not part of it: they run in interrupts. */
#ifndef FPSTAT_VIEW_COST_H
#define FPSTAT_VIEW_COST_H

#include "base/clock.h"
#include "base/units.h"

struct cost_meter {
	u64 wall_ns, cpu_ns;
};

static inline struct cost_meter cost_start(void)
{
	return (struct cost_meter){ monotonic_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID) };
}

/* The percentage of one CPU used since @meter started, which it now does again. */
static inline double cost_lap(struct cost_meter *meter)
{
	struct cost_meter start = *meter;

	*meter = cost_start();
	return percent(meter->cpu_ns - start.cpu_ns, meter->wall_ns - start.wall_ns);
}

#define COST_FORMAT "fpstat uses %.1f%% of a CPU"

#endif
