/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a function's instructions, each with its weight. */
#ifndef FPSTAT_VIEW_ANNOTATE_H
#define FPSTAT_VIEW_ANNOTATE_H

#include <stdio.h>

#include "profile/profile.h"
#include "symbols/code.h"

/* The weight at each instruction of the functions that go by one name. */
struct hits;

/* @profile and @name must outlive the result. */
struct hits *hits_create(struct profile *profile, const char *name);
void hits_destroy(struct hits *hits);
DEFINE_SCOPED(struct hits *, hits_destroy)
struct sink *hits_sink(struct hits *hits);

struct annotate_options {
	const char *path; /* of the code; NULL for none */
	bool force;	  /* trust it where the profile has no build id */
	struct finder
		*finder; /* without a path, finds programs. Kernel code gets only its offsets */
};

/* Prints nothing if the function or the code is wrong. */
int annotate_print(FILE *out, struct hits *hits, const struct annotate_options *options);

#endif
