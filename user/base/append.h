/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds a line of text piece by piece. */
#ifndef FPSTAT_BASE_APPEND_H
#define FPSTAT_BASE_APPEND_H

#include "base/memory.h"

/* Replaces the allocated string at @text, which may be NULL, with a longer one. */
static inline __printf(2, 0) void vappend(char **text, const char *format, va_list args)
{
	char *head __free = *text, *tail __free = xvasprintf(format, args);

	*text = xasprintf("%s%s", head ?: "", tail);
}

static inline __printf(2, 3) void append(char **text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vappend(text, format, args);
	va_end(args);
}

#endif
