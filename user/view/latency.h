/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat latency' prints. @limit is the most rows in a table. */
#ifndef FPSTAT_VIEW_LATENCY_H
#define FPSTAT_VIEW_LATENCY_H

#include <stdio.h>

#include "profile/latency.h"

void latency_print(FILE *out, const struct latency *latency, size_t limit);
void latency_print_json(FILE *out, const struct latency *latency, size_t limit);

#endif
