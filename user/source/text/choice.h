/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks one of a file's events, or of bpftrace's maps: their samples must never be added up. */
#ifndef FPSTAT_SOURCE_TEXT_CHOICE_H
#define FPSTAT_SOURCE_TEXT_CHOICE_H

#include "base/memory.h"

struct left_out {
	const char *event;
	u64 samples;
};

/* All zeroes takes the first event. */
struct choice {
	const char *wanted; /* by the user; NULL for the first */
	/* private */
	char *chosen; /* NULL until a sample of it comes */
	VECTOR(struct left_out) left_out;
};

void choice_deinit(struct choice *choice);

/* Whether to read @samples of @event. If not, they are counted as left out. */
bool choice_takes(struct choice *choice, const char *event, u64 samples);
/* Tells what was left out of @file, and fails if that is everything. */
int choice_report(const struct choice *choice, const char *file);

#endif
