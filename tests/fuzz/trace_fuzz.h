/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzzers of the two trace containers share: a folder, and all that reads a trace. */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "coresight/decoder.h"
#include "view/trace.h"

static char folder[] = "/tmp/fpstat-fuzz-XXXXXX";

static void remove_folder(void)
{
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static char **arguments;

	/* OpenCSD's own leak would start a search after every input. One at exit is enough. */
	arguments = xcalloc(*argc + 2, sizeof(*arguments));
	memcpy(arguments, *argv, *argc * sizeof(*arguments));
	arguments[(*argc)++] = "-detect_leaks=0";
	*argv = arguments;
	if (!mkdtemp(folder))
		abort();
	return atexit(remove_folder);
}

/* Returns the file's path, for free(). */
static char *write_file(const char *name, const u8 *bytes, size_t size)
{
	char *path = xasprintf("%s/%s", folder, name);
	FILE *file = fopen(path, "w");

	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
		abort();
	return path;
}

struct checker {
	struct sink sink;
	s64 open_slices;
};

static int check_event(struct sink *sink, struct event *event)
{
	struct checker *checker = container_of(sink, struct checker, sink);

	if (event->type == EVENT_SAMPLE)
		assert(event->sample.weight && event->sample.stack->depth);
	if (event->type == EVENT_SLICE)
		checker->open_slices +=
			(event->slice.edge == SLICE_BEGIN) - (event->slice.edge == SLICE_END);
	assert(checker->open_slices >= 0);
	return 0;
}

static void read_trace(const char *path)
{
	const struct file_options options = { .slices = true };
	struct source *source __scoped(source_destroy) = trace_format.open(NULL, path, &options);
	struct trace *trace __scoped(trace_destroy) = source ? trace_open(path, &options) : NULL;
	struct checker checker = { .sink.put = check_event };
	struct printer printer __cleanup(printer_deinit) = {
		.out = stdout, .first = 1, .last = UINT64_MAX, .instructions = true
	};

	if (!trace)
		return;
	source->read(source, &checker.sink);
	assert(!checker.open_slices);
	if (!trace_decode(trace, NULL, false, NULL))
		trace_print_summary_json(stdout, trace);
	if (!trace_decode(trace, trace->streams.items, true, NULL))
		printer_calls(&printer, trace->streams.items->history);
}
