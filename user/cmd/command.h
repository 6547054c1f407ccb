/* SPDX-License-Identifier: GPL-2.0-or-later */
/* fpstat's commands. Each is thin: it reads flags, opens an input and calls a view. */
#ifndef FPSTAT_CMD_COMMAND_H
#define FPSTAT_CMD_COMMAND_H

#include "base/types.h"

/* The shared flags that a command takes. */
enum command_takes {
	TAKES_SAMPLING = 1 << 0, /* -F, -d, -C, -p and the like, and "-- COMMAND..." */
	TAKES_FILES = 1 << 1,	 /* --symfs and the like */
	TAKES_FILTERS = 1 << 2,	 /* the filters, and how stacks are shown */
	TAKES_THREADS = 1 << 3,	 /* of the filters, only those that choose threads and a time */
	TAKES_RANGE = 1 << 4,	 /* --since and --until */
};

struct command {
	const char *name;
	const char *operands; /* for help: "[FILE]" */
	const char *summary;
	u32 takes;
	/* Of those, the ones that are of no use here. Help leaves them out; scripts may give them. */
	const char *const *unlisted;
	int min_operands, max_operands;
	/* @argv[0] is the command's name. Returns the exit status, or -1 after fail(). */
	int (*run)(const struct command *command, int argc, char **argv);
};

#define FLAG_NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define ANY_NUMBER INT32_MAX
#define EXIT_USAGE 2

extern const struct command top_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command flame_command;
extern const struct command diff_command;
extern const struct command annotate_command;
extern const struct command export_command;
extern const struct command latency_command;
extern const struct command why_command;
extern const struct command locks_command;
extern const struct command agent_command;
extern const struct command history_command;
extern const struct command push_command;
extern const struct command trace_command;
extern const struct command binder_command;
extern const struct command doctor_command;

#endif
