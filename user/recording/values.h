/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The labels of a chunk's tasks and the section of their values, in both directions. */
#ifndef FPSTAT_RECORDING_VALUES_H
#define FPSTAT_RECORDING_VALUES_H

#include "base/table.h"
#include "event/label.h"
#include "recording/bytes.h"

/* Holds a reference to each value of one chunk. All zeroes is an empty one. */
struct values {
	VECTOR(const struct value *) list; /* in the order of their numbers, which count from 1 */
	struct table numbers;		   /* of a writer */
	size_t bytes;			   /* that their section may take */
};

void values_clear(struct values *values);

/* Ends a task's record with @labels, if there are any. */
void values_put_labels(struct values *values, struct buffer *out, const struct labels *labels);
/* Only when the chunk ends, so that a process has the name that it got last. */
void values_put_section(const struct values *values, struct buffer *out);

/* Replaces the values with those of @section. Returns whether that is well formed. */
bool values_read_section(struct values *values, struct cursor *section);
/* Sets @fields->overrun if they name a value that is not there. */
void values_read_labels(const struct values *values, struct cursor *fields, struct labels *labels);

#endif
