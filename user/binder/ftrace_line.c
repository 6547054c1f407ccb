// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/ftrace_line.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "source/text/lines.h"

/* A task's name has 15 bytes; converted traces allow more. Past this, a line is something else. */
#define MAX_TASK_COLUMN 256

/* These read at *@at, and move it on if they succeed. */
static bool scan_char(const char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static bool scan_decimal(const char **at, u64 limit, u64 *number)
{
	const char *start = *at;

	for (*number = 0; isdigit((u8) * *at); ++*at) {
		if (*number > (limit - (**at - '0')) / 10)
			return false;
		*number = *number * 10 + (**at - '0');
	}
	return *at > start;
}

static bool scan_tgid(const char **at, s32 *pid)
{
	u64 number;

	*pid = -1;
	if (!scan_char(at, '('))
		return true;
	*at = skip_blanks(*at);
	if (scan_decimal(at, INT32_MAX, &number))
		*pid = number;
	else
		*at += strspn(*at, "-");
	return scan_char(at, ')');
}

static bool scan_time(const char **at, struct ftrace_line *line)
{
	u64 whole;

	if (!scan_decimal(at, UINT64_MAX, &whole))
		return false;
	line->in_seconds = scan_char(at, '.') && whole < UINT64_MAX / NSEC_PER_SEC;
	line->time_ns = whole * NSEC_PER_SEC;
	for (u64 unit = NSEC_PER_SEC / 10; isdigit((u8) * *at); ++*at, unit /= 10)
		line->time_ns += unit * (**at - '0');
	return scan_char(at, ':');
}

static bool parse_after_task(const char *at, struct ftrace_line *line)
{
	u64 tid, cpu;

	if (!scan_decimal(&at, INT32_MAX, &tid))
		return false;
	at = skip_blanks(at);
	if (!scan_tgid(&at, &line->pid))
		return false;
	at = skip_blanks(at);
	if (!scan_char(&at, '[') || !scan_decimal(&at, INT32_MAX, &cpu) || !scan_char(&at, ']'))
		return false;
	at = skip_blanks(at);
	if (!isdigit((u8)*at))
		at = skip_blanks(at + strcspn(at, BLANKS));
	if (!scan_time(&at, line))
		return false;
	line->tid = tid;
	line->cpu = cpu < MAX_CPUS ? cpu : CPU_UNKNOWN;
	line->event = skip_blanks(at);
	return true;
}

/* A name may hold anything, so each dash is tried as its end. */
bool ftrace_parse_line(const char *text, struct ftrace_line *line)
{
	const char *task = skip_blanks(text);

	for (const char *dash = task; (dash = strchr(dash, '-')); dash++) {
		if (dash - task > MAX_TASK_COLUMN)
			break;
		if (parse_after_task(dash + 1, line)) {
			line->task = task;
			line->task_length = text_starts_with(task, "<...>-") ? 0 : dash - task;
			return true;
		}
	}
	return false;
}

const struct tracepoint *ftrace_find_tracepoint(const char *event)
{
	for (size_t i = 0; i < NR_BINDER_TRACEPOINTS; i++) {
		const char *name = binder_tracepoints[i].name;

		if (text_starts_with(event, name) && event[strlen(name)] == ':')
			return &binder_tracepoints[i];
	}
	return NULL;
}

/* Where the value of "@name=" starts, or NULL. */
static const char *find_field(const char *fields, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = skip_blanks(fields); *at; at = skip_blanks(at + strcspn(at, BLANKS)))
		if (!strncmp(at, name, length) && at[length] == '=')
			return at + length + 1;
	return NULL;
}

/* Ids are printed signed, and turn negative after 2^31 transactions. */
static bool parse_value(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)text[*text == '-']))
		return false;
	errno = 0;
	*value = strtoll(text, &end, text_starts_with(text, "0x") ? 16 : 10);
	return !errno && (!*end || isblank((u8)*end));
}

int ftrace_parse_fields(const char *event, const struct tracepoint *tracepoint,
			struct binder_event *binder)
{
	const char *fields = event + strlen(tracepoint->name) + 1;

	*binder = (struct binder_event){ .kind = tracepoint->kind };
	for (u32 i = 0; i < TRACEPOINT_MAX_FIELDS && tracepoint->fields[i].text; i++) {
		const char *name = tracepoint->fields[i].text;
		const char *value = find_field(fields, name);

		if (value ? !parse_value(value, &binder->args[i]) : i < tracepoint->nr_required)
			return fail("%s has no number for '%s'; " FTRACE_ADVICE, tracepoint->name,
				    name);
		if (value)
			fields = value;
	}
	return 0;
}

bool ftrace_parse_gap(const char *text, u64 *count)
{
	u64 kept, written;

	text = skip_blanks(text);
	*count = 0;
	if (sscanf(text, "# entries-in-buffer/entries-written: %" SCNu64 "/%" SCNu64, &kept,
		   &written) == 2) {
		*count = written - kept;
		return written > kept;
	}
	if (text_starts_with(text, "##### CPU "))
		return strstr(text, " buffer started");
	/* "CPU:1 [LOST 5 EVENTS]" from the kernel, and "CPU:1 [5 EVENTS DROPPED]" from trace-cmd. */
	if (!text_starts_with(text, "CPU:") || !strstr(text, "EVENTS") || !strchr(text, '['))
		return false;
	*count = strtoull(strpbrk(strchr(text, '['), DIGITS) ?: "", NULL, 10);
	return true;
}

bool ftrace_names_tracepoint(const char *text)
{
	for (const char *at = text; (at = strstr(at, "binder_")); at++)
		if ((at == text || is_blank(at[-1])) && ftrace_find_tracepoint(at))
			return true;
	return false;
}
