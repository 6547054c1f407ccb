/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cutting text into lines and words, and telling of the lines that were left out. */
#ifndef FPSTAT_SOURCE_TEXT_LINES_H
#define FPSTAT_SOURCE_TEXT_LINES_H

#include <ctype.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdefABCDEF"

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Unlike strspn(), this and word_is_number() have no table to set up at each call. */
static inline char *skip_blanks(const char *at)
{
	while (is_blank(*at))
		at++;
	return (char *)at;
}

/* Whether @text is not empty, and has no other characters than those of @set. */
static inline bool consists_of(const char *text, const char *set)
{
	return *text && !text[strspn(text, set)];
}

/* Drops trailing blanks, and returns the new length. */
static inline size_t trim_end(char *line, size_t length)
{
	while (length && is_blank(line[length - 1]))
		line[--length] = '\0';
	return length;
}

/* perf's own collapser prints a module's function as kallsyms does, but with a NUL for the tab. */
static inline void restore_tabs(char *text, size_t size)
{
	for (char *at = text; (at += strlen(at)) < text + size && at[1] == '[';)
		*at = '\t';
}

/* A copy of a file's head, which ends in a NUL and has no byte order mark. */
static inline char *head_copy(const char *head, size_t size)
{
	size_t mark = size >= 3 && !memcmp(head, "\xef\xbb\xbf", 3) ? 3 : 0;
	char *copy = xmalloc(size - mark + 1);

	memcpy(copy, head + mark, size - mark);
	copy[size - mark] = '\0';
	restore_tabs(copy, size - mark);
	return copy;
}

/* Cuts the next line that is not blank out of such a copy. NULL at its end. */
static inline char *head_next_line(char **rest)
{
	char *line;

	while ((line = strsep(rest, "\n")) && !trim_end(line, strlen(line)))
		;
	return line;
}

/* A word of a line, and the blanks before it, by which columns are told apart. */
struct word {
	char *padding, *start, *end;
};

/* The word at or after @at. It is empty at the end of the line. */
static inline struct word word_at(const char *at)
{
	struct word word = { .padding = (char *)at, .start = skip_blanks(at) };

	at = word.start;
	while ((u8)*at > ' ' || (*at && !is_blank(*at)))
		at++;
	word.end = (char *)at;
	return word;
}

static inline size_t word_length(struct word word)
{
	return word.end - word.start;
}

static inline size_t word_width(struct word word)
{
	return word.end - word.padding;
}

static inline bool word_consists_of(struct word word, const char *set)
{
	return word_length(word) && word.start + strspn(word.start, set) == word.end;
}

static inline bool word_is_number(struct word word, int base)
{
	const char *at = word.start;

	while (base == 16 ? isxdigit((u8)*at) : isdigit((u8)*at))
		at++;
	return at > word.start && at == word.end;
}

static inline bool word_is(struct word word, const char *text)
{
	return word_length(word) == strlen(text) && text_starts_with(word.start, text);
}

/* The lines that a reader left out. One notice at the end tells of them all. All zeroes is none. */
struct skipped {
	u64 count, first_number;
	char first_text[61];
};

/* @line is the one that @reader gave last. */
static inline void skipped_add(struct skipped *skipped, const struct reader *reader,
			       const char *line)
{
	if (skipped->count++)
		return;
	skipped->first_number = reader->line_number;
	snprintf(skipped->first_text, sizeof(skipped->first_text), "%.*s",
		 (int)sizeof(skipped->first_text) - 1, skip_blanks(line));
}

/* @whole is what they are no part of, such as "a sample". */
static inline void skipped_report(const struct skipped *skipped, const struct reader *reader,
				  const char *whole)
{
	bool is_one = skipped->count == 1;

	if (skipped->count)
		notice("%s:%" PRIu64 ": left out %" PRIu64 " %s no part of %s%s: %s", reader->name,
		       skipped->first_number, skipped->count,
		       is_one ? "line that is" : "lines that are", whole, is_one ? "" : ", first",
		       skipped->first_text);
}

#endif
