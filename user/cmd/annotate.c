// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"
#include "cmd/input.h"
#include "view/annotate.h"

static int annotate(struct input *input, const struct arguments *arguments, const char *function,
		    const struct annotate_options *options, const char *path)
{
	struct profile *profile __scoped(profile_destroy) =
		profile_create(input->origin, &arguments->charge);
	struct hits *hits __scoped(hits_destroy) = hits_create(profile, function);
	struct output *output __scoped(output_destroy) = output_create(path);

	if (!output || input_run(input, hits_sink(hits)) ||
	    annotate_print(output->file, hits, options))
		return -1;
	return output_commit(output);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct annotate_options options = {};
	const char *path = NULL, *function;
	const struct flag flags[] = {
		{ "code", 'k', "FILE", "disassemble this program, vmlinux, module or kernel image",
		  flag_string, &options.path },
		{ "force", 'f', NULL, "trust that file if the profile has no build id", flag_bool,
		  &options.force },
		STANDARD_OUTPUT_FLAG(&path),
		{}
	};
	struct arguments arguments;
	struct input *input __scoped(input_destroy) = NULL;
	struct finder *finder __scoped(finder_destroy) = NULL;

	arguments_parse(&arguments, command, flags, argc, argv);
	function = arguments.operands[--arguments.nr_operands];
	input = input_create(&arguments, 0);
	if (!input)
		return -1;
	options.finder = finder = finder_create(arguments.file.symfs, NULL);
	if (!finder)
		return -1;
	if (options.path)
		output_protect_path(options.path, "an input");
	return annotate(input, &arguments, function, &options, path);
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "FILE... FUNCTION",
	.summary = "Show the samples at each instruction of a function",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.unlisted = FLAG_NAMES("threads"),
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = run,
};
