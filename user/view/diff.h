/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "fpstat diff" prints. Both forms reorder the comparison. */
#ifndef FPSTAT_VIEW_DIFF_H
#define FPSTAT_VIEW_DIFF_H

#include <stdio.h>

#include "profile/comparison.h"

struct diff_style {
	size_t limit;	   /* of rows and of stacks; 0 for what suits the form */
	double fail_above; /* for change_is_regression() */
};

void diff_print(FILE *out, struct comparison *comparison, const struct diff_style *style);
void diff_print_json(FILE *out, struct comparison *comparison, const struct diff_style *style);

#endif
