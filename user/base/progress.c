// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#define FIRST_DELAY_NS (500 * NSEC_PER_MSEC)
#define REDRAW_NS (200 * NSEC_PER_MSEC)
#define USUAL_COLUMNS 80
#define ERASE_REST "\033[K"

static u64 due_ns;    /* 0 for never */
static bool is_drawn; /* under the lock of stderr */

/* Unlike monotonic_ns(), it does not jump when sampling starts in a time namespace. */
static u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void progress_start(void)
{
	const char *terminal = getenv("TERM");

	if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")))
		due_ns = now_ns() + FIRST_DELAY_NS;
}

__attribute__((destructor)) void progress_stop(void)
{
	due_ns = 0;
	progress_erase();
}

void progress_erase(void)
{
	flockfile(stderr);
	if (is_drawn)
		fputs("\r" ERASE_REST, stderr);
	is_drawn = false;
	funlockfile(stderr);
}

bool progress_is_due(void)
{
	return due_ns && now_ns() >= due_ns;
}

/* There it would draw over the shell's prompt. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* A line that fills the last column may wrap, and then cannot be erased. */
static int usable_columns(void)
{
	struct winsize size = {};

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (size.ws_col ?: USUAL_COLUMNS) - 1;
}

void progress_show(const char *format, ...)
{
	char *line __free = NULL;
	va_list args;
	int used;

	if (!progress_is_due())
		return;
	due_ns = now_ns() + REDRAW_NS;
	if (is_in_background())
		return;

	va_start(args, format);
	line = text_clean(xvasprintf(format, args));
	va_end(args);
	line[text_fit(line, usable_columns(), &used)] = '\0';

	flockfile(stderr);
	fprintf(stderr, "\r%s" ERASE_REST, line);
	is_drawn = true;
	funlockfile(stderr);
}
