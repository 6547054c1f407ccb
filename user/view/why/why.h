/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of "fpstat why". */
#ifndef FPSTAT_VIEW_WHY_WHY_H
#define FPSTAT_VIEW_WHY_WHY_H

#include <stdio.h>

#include "profile/late.h"

/* Lists @limit threads, and spells out @nr_worst delays of each; with 0, a few of the first. */
void why_print(FILE *out, const struct late *late, size_t limit, u32 nr_worst);
void why_print_json(FILE *out, const struct late *late, size_t limit);

#endif
