// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"
#include "export/export.h"

static int flag_format(void *target, const char *value)
{
	const struct export_format *formats[] = { &folded_export, &perf_text_export, &pprof_export,
						  &perfetto_export };
	const char *names[ARRAY_SIZE(formats)];
	int chosen;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i]->name;
	chosen = flag_choose(value, names, ARRAY_SIZE(names));
	if (chosen < 0)
		return -1;
	*(const struct export_format **)target = formats[chosen];
	return 0;
}

static int export(struct input *input, const struct export_format *format,
		  const struct export_options *options, const char *path)
{
	struct output *output __scoped(output_destroy) = output_create(path);
	struct exporter *exporter __scoped(exporter_destroy) = NULL;

	if (!output)
		return -1;
	if (format->binary && isatty(output->fd))
		return fail("%s is a binary format; name a file with -o", format->name);
	exporter = exporter_create(format, input->origin, options, output->file);
	if (!exporter)
		return -1;
	/* It stops at a failed write, of which the output knows the cause. */
	if (input_run(input, &exporter->sink) || exporter_finish(exporter))
		return ferror(output->file) ? output_commit(output) : -1;
	return output_commit(output);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct export_options options = { .min_masked_ns = 10 * NSEC_PER_USEC };
	const struct export_format *format = NULL;
	const char *path = NULL;
	const struct flag flags[] = {
		{ "format", 0, "NAME", "folded, perf, pprof or perfetto", flag_format, &format },
		STANDARD_OUTPUT_FLAG(&path),
		{ "mark-kernel", 0, NULL, "folded: end kernel frames in _[k]", flag_bool,
		  &options.mark_kernel },
		{ "min-masked", 0, "TIME", "perfetto: the shortest masked section to draw (10us)",
		  flag_duration, &options.min_masked_ns },
		{}
	};
	struct arguments arguments;
	struct input *input __scoped(input_destroy) = NULL;

	arguments_parse(&arguments, command, flags, argc, argv);
	if (!format)
		return fail_usage("export needs --format folded, perf, pprof or perfetto");
	options.charge = arguments.charge;
	input = input_create(&arguments, format->timeline ? INPUT_SLICES : 0);
	return input ? export(input, format, &options, path) : -1;
}

const struct command export_command = {
	.name = "export",
	.operands = "FILE...",
	.summary = "Convert for pprof, Perfetto, speedscope, FlameGraph and others",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
