/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What fpstat calls its events in perf's text. */
#ifndef FPSTAT_EVENT_PERF_NAMES_H
#define FPSTAT_EVENT_PERF_NAMES_H

#include "event/origin.h"

/* By these names the importer knows that the period is a weight. */
static const char *const perf_event_names[] = {
	[UNIT_SAMPLES] = "fpstat-samples",
	[UNIT_INSTRUCTIONS] = "fpstat-instructions",
	[UNIT_NANOSECONDS] = "fpstat-wait-ns",
	[UNIT_EVENTS] = "fpstat-events",
};

#endif
