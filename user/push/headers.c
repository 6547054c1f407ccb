// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/headers.h"

#include <ctype.h>
#include <stdio.h>

#include "base/error.h"
#include "base/reader.h"

#define BLANKS " \t"
#define MAX_VALUE_BYTES 16384

static char *trim(char *text)
{
	char *end = strchr(text, '\0');

	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

static bool is_token(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
			return false;
	return *name;
}

/* A line break would start another header, and a no-break space or a curly quote is a slip. */
static bool is_plain(const char *value)
{
	for (const char *at = value; *at; at++)
		if ((*at < ' ' || *at > '~') && *at != '\t')
			return false;
	return true;
}

static int add(struct headers *headers, const char *name, const char *value)
{
	if (!is_token(name))
		return fail(
			"a header's name has letters, digits and dashes, as in 'X-Scope-OrgID'");
	if (!*value || !is_plain(value) || strlen(value) > MAX_VALUE_BYTES)
		return fail("a header's value must be plain ASCII, of 1 to %d bytes",
			    MAX_VALUE_BYTES);
	if (headers->lines.count == MAX_HEADERS)
		return fail("the limit is %d headers", MAX_HEADERS);
	*vector_add(&headers->lines) = xasprintf("%s: %s", name, value);
	return 0;
}

static int add_line(struct headers *headers, char *line, size_t length)
{
	char *value;

	if (strlen(line) != length)
		return fail("it holds a NUL; save the file as UTF-8, not UTF-16");
	if (strchr(line, '\r'))
		return fail_cr_line_ends("the file");
	line = trim(line);
	if (!*line || *line == '#')
		return 0;
	value = strchr(line, ':');
	if (!value)
		return fail("expected 'Name: value', as in 'Authorization: Bearer TOKEN'");
	*value++ = '\0';
	return add(headers, trim(line), trim(value));
}

int headers_read_file(struct headers *headers, const char *path)
{
	struct reader *reader __scoped(reader_destroy) = reader_create(path);
	size_t before = headers->lines.count, length;
	char *line;
	int more;

	if (!reader)
		return -1;
	while ((more = reader_line(reader, &line, &length)) > 0)
		if (add_line(headers, line, length))
			return fail_within("%s:%" PRIu64, reader->name, reader->line_number);
	if (!more && headers->lines.count == before)
		return fail("%s holds no header; write one like 'Authorization: Bearer TOKEN'",
			    reader->name);
	return more;
}

static int unescape(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at++) {
		unsigned int byte = (unsigned char)*at;

		if (*at == '%') {
			if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]) ||
			    sscanf(at + 1, "%2x", &byte) != 1 || !byte)
				return fail(
					"a '%%' must start an escape such as %%20; write it as %%25");
			at += 2;
		}
		*out++ = byte;
	}
	*out = '\0';
	return 0;
}

int headers_read_list(struct headers *headers, const char *list)
{
	char *copy __free = xstrdup(list);

	for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
		char *name = trim(strsep(&value, "="));

		if (!value && !*name)
			continue;
		if (!value)
			return fail("expected 'name=value', as in 'Authorization=Bearer%%20TOKEN'");
		if (unescape(value) || add(headers, name, trim(value)))
			return -1;
	}
	return 0;
}

void headers_clear(struct headers *headers)
{
	vector_for_each(line, &headers->lines)
		free(*line);
	free(headers->lines.items);
	*headers = (struct headers){};
}
