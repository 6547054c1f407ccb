// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/why/why.h"

#include <unistd.h>

#include "base/error.h"
#include "cmd/delays.h"

#define DEFAULT_ROWS 10
#define JSON_WORST 5

static int run(const struct command *command, int argc, char **argv)
{
	struct output *output __scoped(output_destroy) = NULL;
	struct late late __cleanup(late_deinit) = {};
	struct arguments arguments;
	const char *path = NULL;
	bool json = false;
	size_t limit = 0;
	u32 nr_worst = 0;
	const struct flag flags[] = { LIMIT_FLAG(&limit, " (10 threads)"),
				      { "worst", 0, "N", "spell out so many delays of each thread",
					flag_count, &nr_worst },
				      JSON_FLAG(&json, ""),
				      STANDARD_OUTPUT_FLAG(&path),
				      {} };

	arguments_parse(&arguments, command, flags, argc, argv);
	if (nr_worst > LATE_MAX_WORST)
		return fail_usage("--worst: the limit is %d", LATE_MAX_WORST);
	if (json && !nr_worst)
		nr_worst = JSON_WORST;
	late_init(&late, nr_worst, arguments.until.command ? getpid() : 0);
	output = delays_read(&arguments, path, &late.coverage, &late.sink);
	if (!output)
		return -1;
	if (late_is_empty(&late))
		return fail(
			"no such thread woke up or waited; check -p and --task, or watch for longer");
	if (json)
		why_print_json(output->file, &late, limit ?: SIZE_MAX);
	else
		why_print(output->file, &late, limit ?: DEFAULT_ROWS, nr_worst);
	return output_commit(output);
}

const struct command why_command = {
	.name = "why",
	.operands = "[FILE...]",
	.summary = "Show why threads ran late, and who is to blame",
	.takes = TAKES_SAMPLING | TAKES_THREADS | TAKES_RANGE,
	.unlisted = DELAYS_UNLISTED,
	.max_operands = ANY_NUMBER,
	.run = run,
};
