// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/label.h"

#include <fnmatch.h>

#include "base/text.h"
#include "event/symbol.h"

/* As container tools show their ids. */
#define LONG_ID_DIGITS 32
#define SHORT_ID_DIGITS 12

/* systemd writes a dash in a unit's name as "\x2d". Returns the end of @out. */
static char *shorten_name(char *out, const char *name)
{
	while (*name) {
		size_t digits = strspn(name, "0123456789abcdef");

		if (text_starts_with(name, "\\x2d")) {
			*out++ = '-';
			name += strlen("\\x2d");
		} else if (digits >= LONG_ID_DIGITS) {
			out = mempcpy(out, name, SHORT_ID_DIGITS);
			name += digits;
		} else {
			*out++ = *name++;
		}
	}
	return out;
}

/* A unit's name is unique without the slices that hold it. */
static char *shorten_path(const char *path)
{
	char *copy __free = xstrdup(path), *brief = xstrdup(path), *out = brief;

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (rest && !fnmatch("*.slice", name, 0)) {
			if (out == brief + 1)
				out = brief;
			continue;
		}
		out = shorten_name(out, name);
		*out++ = rest ? '/' : '\0';
	}
	return brief;
}

char *label_brief(enum label label, const struct value *value)
{
	return label_kinds[label].is_path ? shorten_path(value->name) : xstrdup(value->name);
}

static bool path_matches(const char *path, const char *pattern)
{
	char *outer __free = xstrdup(path);

	for (char *slash; (slash = strrchr(outer, '/')); *slash = '\0') {
		char *brief __free = shorten_path(outer);

		if (name_matches(outer, pattern) || name_matches(brief, pattern) ||
		    name_matches(slash + 1, pattern))
			return true;
	}
	return false;
}

static bool process_matches(const struct value *process, const char *pattern)
{
	char *pid __free = xasprintf("%d", process->pid);

	return !strcmp(pid, pattern) || name_matches(process->command, pattern);
}

bool label_matches(enum label label, const struct value *value, const char *pattern)
{
	if (!value)
		return !strcmp(pattern, MARKER_NONE);
	if (name_matches(value->name, pattern))
		return true;
	if (value->command)
		return process_matches(value, pattern);
	return label_kinds[label].is_path && path_matches(value->name, pattern);
}
