/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a function's instructions, each with its weight. */
#ifndef FPSTAT_VIEW_ANNOTATE_ANNOTATE_H
#define FPSTAT_VIEW_ANNOTATE_ANNOTATE_H

#include <stdio.h>

#include "symbols/code.h"
#include "view/annotate/hits.h"

struct annotate_options {
	const struct code *code; /* NULL to list only the offsets that have weight */
	bool force;		 /* trust it where the profile has no build id */
};

/* Prints nothing if the function or the code is wrong. */
int annotate_print(FILE *out, struct hits *hits, const struct annotate_options *options);

#endif
