// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"

static _Thread_local char *last_failure;
static _Thread_local bool is_usage;

static int set_failure(const char *format, va_list args, const char *cause)
{
	char *head __free = xvasprintf(format, args);
	char *message = cause ? xasprintf("%s: %s", head, cause) : xstrdup(head);

	text_clean(message);
	free(last_failure);
	last_failure = message;
	return -1;
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_failure(format, args, NULL);
	va_end(args);
	is_usage = false;
	return -1;
}

int fail_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_failure(format, args, NULL);
	va_end(args);
	is_usage = true;
	return -1;
}

int fail_errno(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_failure(format, args, strerror(errno));
	va_end(args);
	is_usage = false;
	return -1;
}

int fail_within(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_failure(format, args, last_failure);
	va_end(args);
	return -1;
}

const char *error_message(void)
{
	return last_failure ?: "";
}

bool error_is_usage(void)
{
	return is_usage;
}

void error_clear(void)
{
	free(take(last_failure));
}

void notice(const char *format, ...)
{
	char *message __free = NULL;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	flockfile(stderr);
	progress_erase();
	fprintf(stderr, "fpstat: %s\n", text_clean(message));
	funlockfile(stderr);
}
