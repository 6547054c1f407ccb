/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ends a live run: a duration, the end of a command, or SIGINT, SIGTERM or SIGHUP. */
#ifndef FPSTAT_CMD_UNTIL_H
#define FPSTAT_CMD_UNTIL_H

#include "base/types.h"

struct until_options {
	u64 duration_ns; /* 0 for none */
	char **command;	 /* NULL for none */
};

/* Whether the run ends by itself. */
static inline bool until_is_set(const struct until_options *options)
{
	return options->duration_ns || options->command;
}

/* Starts the clock and the command. Signals are the process's, so there is one run at a time. */
int until_start(const struct until_options *options);
/* 0 if there is none, or it has ended. */
s32 until_command_pid(void);
/* Shows how long the run has lasted, and then @detail. */
void until_show_progress(const char *detail);
/* Waits for a command that has ended, and ends one that has not. */
void until_finish(void);

/* Before an exec: lets the signals end the process again, and returns whether one has come. */
bool until_release_signals(void);

/*
 * Sleeps until one of the descriptors is readable, a signal is handled or the run ends. A negative
 * descriptor is left out. Returns whether the run has ended.
 */
bool until_wait(int first_fd, int second_fd);

#endif
