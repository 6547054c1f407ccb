// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/why/locks.h"

#include "cmd/delays.h"

#define DEFAULT_ROWS 10

static int run(const struct command *command, int argc, char **argv)
{
	struct output *output __scoped(output_destroy) = NULL;
	struct locks locks __cleanup(locks_deinit) = {};
	struct arguments arguments;
	const char *path = NULL;
	bool json = false;
	size_t limit = 0;
	const struct flag flags[] = { LIMIT_FLAG(&limit, " (10 rows in each table)"),
				      JSON_FLAG(&json, ""),
				      STANDARD_OUTPUT_FLAG(&path),
				      {} };

	arguments_parse(&arguments, command, flags, argc, argv);
	locks_init(&locks);
	output = delays_read(&arguments, path, &locks.coverage, &locks.sink);
	if (!output)
		return -1;
	locks_sort(&locks);
	if (json)
		locks_print_json(output->file, &locks, limit ?: SIZE_MAX);
	else
		locks_print(output->file, &locks, limit ?: DEFAULT_ROWS);
	return output_commit(output);
}

const struct command locks_command = {
	.name = "locks",
	.operands = "[FILE...]",
	.summary = "Show who waited for which lock, and who held it",
	.takes = TAKES_SAMPLING | TAKES_THREADS | TAKES_RANGE,
	.unlisted = DELAYS_UNLISTED,
	.max_operands = ANY_NUMBER,
	.run = run,
};
