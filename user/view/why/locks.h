/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of "fpstat locks". @locks must be sorted, and @limit is of each table's rows. */
#ifndef FPSTAT_VIEW_WHY_LOCKS_H
#define FPSTAT_VIEW_WHY_LOCKS_H

#include <stdio.h>

#include "profile/locks.h"

void locks_print(FILE *out, const struct locks *locks, size_t limit);
void locks_print_json(FILE *out, const struct locks *locks, size_t limit);

#endif
