/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "fpstat report" and "fpstat top --batch" print. */
#ifndef FPSTAT_VIEW_REPORT_H
#define FPSTAT_VIEW_REPORT_H

#include <stdio.h>

#include "profile/ranking.h"
#include "view/calls.h"

enum report_kind {
	REPORT_OVERVIEW, /* CPUs, tasks, functions and the hottest stacks */
	REPORT_FLAT,
	REPORT_STACKS,
	REPORT_CALLERS,
	REPORT_CALLEES,
};

struct report {
	enum report_kind kind;
	/* What a flat report ranks, or the overview beside functions; else the root of each stack. */
	enum group group;
	/* A pattern: each function that matches gets a tree. NULL for one tree of everything. */
	const char *function;
	bool by_total;
	size_t limit; /* of rows, stacks or trees; 0 for what suits the kind */
	struct tree_style style;
};

/* Fails if the report is of a function that @profile does not hold. */
int report_check(const struct report *report, const struct profile *profile);

/* The tables alone, which summary_print() should precede. */
void report_print(FILE *out, const struct report *report, const struct profile *profile);
/* One object, with the summary. */
void report_print_json(FILE *out, const struct report *report, const struct profile *profile);

#endif
