/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running totals of judged samples, as text for node_exporter. docs/fleet.md lists the metrics. */
#ifndef FPSTAT_EXPORT_PROMETHEUS_H
#define FPSTAT_EXPORT_PROMETHEUS_H

#include <stdio.h>

#include "event/event.h"

/* Of cgroups, and of functions. All others share one series. */
#define PROMETHEUS_TOP 20

struct agent_health {
	u64 unix_ns;
	u64 history_bytes;
	u64 dropped_ns;
	bool is_failing;
};

/* It passes every event on. */
struct stage *prometheus_create(u32 hz);
/* Ends a round: chooses the top names, and prints all that has been counted. @out may be NULL. */
void prometheus_print(struct stage *stage, const struct agent_health *health, FILE *out);

#endif
