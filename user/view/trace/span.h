/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which numbered lines of a history to print. */
#ifndef FPSTAT_VIEW_TRACE_SPAN_H
#define FPSTAT_VIEW_TRACE_SPAN_H

#include "base/types.h"

/* Both ends are included. */
struct span {
	u64 first, last;
};

#define SPAN_ALL ((struct span){ 1, UINT64_MAX })

/* GDB's forms: "N,M", "N,+K" for K from N on, "N,-K" for K up to N, and "N" for ten from N on. */
int span_parse(const char *text, struct span *span);
/* Fails if a span that the user gave starts after the last of @count @things. */
int span_check(struct span span, u64 count, const char *things);

#endif
