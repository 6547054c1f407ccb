// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds which container a trace is in. */
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "coresight/decoder.h"
#include "symbols/files.h"

static int read_kcore_folder(struct trace *trace)
{
	u64 size;
	int fd = folder_open(trace->folder, "data", &size);

	if (fd < 0)
		return fail_within("%s/data", trace->folder);
	*vector_add(&trace->fds) = fd;
	return perf_data_read(trace, fd, size);
}

static int read_folder(struct trace *trace)
{
	if (folder_has(trace->folder, "snapshot.ini"))
		return snapshot_read(trace);
	if (folder_has(trace->folder, "data"))
		return read_kcore_folder(trace);
	return fail(
		"%s is a folder, but neither a trace snapshot (it has no snapshot.ini) nor from 'perf record --kcore' (it has no data); name a file in it",
		trace->name);
}

static int read_file(struct trace *trace, const char *path, const struct stat *status)
{
	int fd;

	if (!S_ISREG(status->st_mode))
		return fail("a trace cannot be read from a pipe; save %s as a file first", path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("cannot read %s", path);
	output_protect_input(fd);
	*vector_add(&trace->fds) = fd;
	return perf_data_read(trace, fd, status->st_size);
}

static int check_symfs(const char *symfs)
{
	struct stat status;

	if (stat(symfs, &status))
		return fail_errno("--symfs %s", symfs);
	return S_ISDIR(status.st_mode) ?
		       0 :
		       fail("--symfs %s is not a folder; name the one that holds it", symfs);
}

static int by_moment(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;

	return compare(a->time_ns, b->time_ns) ?: compare(a->position, b->position);
}

static int trace_read(struct trace *trace, const char *path, const struct file_options *options)
{
	char *copy __free = xstrdup(path);
	struct stat status;

	if (!strcmp(path, "-"))
		return fail("a trace cannot be read from standard input; name its file or folder");
	if (stat(path, &status))
		return fail_errno("cannot read %s", path);
	if (options->symfs && check_symfs(options->symfs))
		return -1;
	if (options->kallsyms) {
		trace->kallsyms = kallsyms_read(options->kallsyms);
		if (!trace->kallsyms)
			return -1;
	}
	trace->name = text_intern(path);
	trace->folder = xstrdup(S_ISDIR(status.st_mode) ? path : dirname(copy));
	trace->symfs = xstrdup(options->symfs ?: trace->folder);
	return S_ISDIR(status.st_mode) ? read_folder(trace) : read_file(trace, path, &status);
}

struct trace *trace_open(const char *path, const struct file_options *options)
{
	struct trace *trace __scoped(trace_destroy) = xcalloc(1, sizeof(*trace));

	if (trace_read(trace, path, options))
		return NULL;
	vector_sort(&trace->chunks, by_moment);
	vector_for_each(stream, &trace->streams) {
		char *name __free = xasprintf("[stream %u]", stream->id);

		stream->anyone = task_new(-1, -1, text_intern(name));
	}
	return take(trace);
}
