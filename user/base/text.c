// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <wchar.h>
#include <wctype.h>

#include "base/memory.h"
#include "base/table.h"

/* Marks that reorder the text around them could make one name pass for another. */
static bool is_direction_mark(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The length of the printable character at @string, or 0. */
static size_t decode(const char *string, wchar_t *c)
{
	mbstate_t state = {};
	size_t length;

	if (*string >= ' ' && *string <= '~') {
		*c = *string;
		return 1;
	}
	length = mbrtowc(c, string, strnlen(string, 4), &state);
	return length <= 4 && iswprint(*c) && !is_direction_mark(*c) ? length : 0;
}

char *text_clean(char *string)
{
	for (char *at = string; *at;) {
		wchar_t c;
		size_t length = decode(at, &c);

		if (length)
			at += length;
		else
			*at++ = '?';
	}
	return string;
}

const char *text_intern_length(const char *string, size_t length)
{
	static struct table strings;
	const char **clean = table_intern(&strings, string, length, sizeof(*clean), NULL);

	if (!*clean) {
		const char *raw = table_key(clean);
		char *copy __free = text_clean(xstrdup(raw));

		*clean = strlen(copy) == length && !strcmp(copy, raw) ? raw : text_intern(copy);
	}
	return *clean;
}

size_t text_fit(const char *string, int columns, int *used)
{
	size_t at = 0, length;
	wchar_t c;

	*used = 0;
	while ((length = decode(string + at, &c)) && *used + wcwidth(c) <= columns) {
		*used += wcwidth(c);
		at += length;
	}
	return at;
}
