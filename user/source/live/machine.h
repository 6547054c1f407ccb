/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which kernel and board this is. */
#ifndef FPSTAT_SOURCE_LIVE_MACHINE_H
#define FPSTAT_SOURCE_LIVE_MACHINE_H

#include "event/origin.h"

/* Also sets the calendar time of @origin->start_ns. */
void machine_describe(struct origin *origin);

#endif
