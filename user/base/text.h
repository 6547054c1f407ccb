/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Untrusted names as text. main() selects UTF-8, whatever the user's locale is. */
#ifndef FPSTAT_BASE_TEXT_H
#define FPSTAT_BASE_TEXT_H

#include <stdio.h>
#include <string.h>

#include "base/types.h"

/* Replaces each byte of a control character or of invalid UTF-8 with '?', in place. */
char *text_clean(char *string);

/* A clean copy that lasts as long as the program. Equal strings give the same pointer. */
const char *text_intern_length(const char *string, size_t length);

static inline const char *text_intern(const char *string)
{
	return text_intern_length(string, strlen(string));
}

/* How many bytes of clean @string fit in @columns of a terminal. Sets @used to their width. */
size_t text_fit(const char *string, int columns, int *used);

static inline bool text_starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

#endif
