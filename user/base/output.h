/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a command's result goes. A regular file is written beside its final name and renamed when
 * it is complete, so a failure leaves the old one as it was.
 */
#ifndef FPSTAT_BASE_OUTPUT_H
#define FPSTAT_BASE_OUTPUT_H

#include <stdio.h>

#include "base/memory.h"

struct output {
	FILE *file;
	char *path;
	char *temporary; /* NULL once @file is what @path names */
};

/* NULL and "-" are standard output. */
struct output *output_create(const char *path);
/* Flushes, reports any write that failed, and gives the file its name. Writing may go on. */
int output_commit(struct output *output);
/* Discards a file that was never committed. */
void output_destroy(struct output *output);
DEFINE_SCOPED(struct output *, output_destroy)

#endif
