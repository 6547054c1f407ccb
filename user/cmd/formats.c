// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/formats.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "source/foreign.h"

/* From the surest signature to the loosest. */
static const struct format *const formats[] = {
	&recording_format, &trace_format,     &ftrace_format, &bpftrace_format,
	&bcc_format,	   &perf_text_format, &folded_format,
};

static int fail_unknown(const char *name, size_t size)
{
	if (!size)
		return fail("%s is empty; make a recording with 'fpstat record'", name);
	return fail(
		"%s is not a recording, 'perf script' text, folded stacks, the output of bcc or bpftrace, ftrace text or a CoreSight trace; make a recording with 'fpstat record'",
		name);
}

static struct source *open_by_content(const char *path, const struct file_options *options)
{
	struct reader *reader __scoped(reader_destroy) = reader_create(path);
	const char *head;
	ssize_t size;

	if (!reader)
		return NULL;
	size = reader_peek(reader, FORMAT_HEAD_BYTES, &head);
	if (size < 0)
		return NULL;
	size = min(size, FORMAT_HEAD_BYTES);
	if (refuse_foreign(reader->name, head, size))
		return NULL;
	for (size_t i = 0; size && i < ARRAY_SIZE(formats); i++)
		if (formats[i]->matches(head, size))
			return formats[i]->open(take(reader), path, options);
	fail_unknown(reader->name, size);
	return NULL;
}

struct source *source_open_file(const char *path, const struct file_options *options)
{
	struct source *source;
	struct stat status;

	if (strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode))
		source = trace_format.open(NULL, path, options);
	else
		source = open_by_content(path, options);
	if (source)
		source->origin.name = text_intern(strcmp(path, "-") ? path : "standard input");
	return source;
}
