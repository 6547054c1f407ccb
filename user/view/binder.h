/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'fpstat binder' prints. Both take a finished summary. */
#ifndef FPSTAT_VIEW_BINDER_H
#define FPSTAT_VIEW_BINDER_H

#include <stdio.h>

#include "binder/summary.h"

void binder_print_text(FILE *out, const struct binder_summary *summary, size_t max_rows);
void binder_print_json(FILE *out, const struct binder_summary *summary);

#endif
