// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/formats.h"

#include <sys/stat.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/magic.h"
#include "source/text/lines.h"

/* From the surest signature to the loosest. */
static const struct format *const formats[] = {
	&recording_format, &trace_format,     &ftrace_format, &bpftrace_format,
	&bcc_format,	   &perf_text_format, &folded_format,
};

#define SIGNATURE(text) text, sizeof(text) - 1
/* A signature may follow a banner, or perf's header. */
#define NEAR_START (-1)
#define NEAR_START_BYTES 16384
#define RECORD "sudo fpstat record"
#define PERF_REPORT \
	"the text of 'perf report', which has no samples", "perf script -i perf.data > perf.txt"

static const struct foreign {
	const char *signature;
	size_t size;
	int offset;
	const char *what, *command;
} foreign_files[] = {
	{ SIGNATURE(TRACE_CMD_MAGIC), 0, "trace-cmd's trace.dat",
	  "trace-cmd report -i FILE > trace.txt" },
	{ SIGNATURE("PK\x03\x04"), 0, "a zip archive", "unzip FILE" },
	{ SIGNATURE("\xfd"
		    "7zXZ"),
	  0, "compressed with xz", "xz -d FILE" },
	{ SIGNATURE("\x28\xb5\x2f\xfd"), 0, "compressed with zstd", "zstd -d FILE" },
	{ SIGNATURE("1AY&SY"), 4, "compressed with bzip2", "bzip2 -d FILE" },
	{ SIGNATURE("ustar\0"), 257, "a tar archive", "tar -xf FILE" },
	{ SIGNATURE("ustar  \0"), 257, "a tar archive", "tar -xf FILE" },
	{ SIGNATURE("\xff\xfe"), 0, "UTF-16", "iconv -f UTF-16 -t UTF-8 FILE > utf8.txt" },
	{ SIGNATURE("\xfe\xff"), 0, "UTF-16", "iconv -f UTF-16 -t UTF-8 FILE > utf8.txt" },
	{ SIGNATURE("{\"type\": \"attached_probes\""), 0, "the JSON of bpftrace",
	  "bpftrace -f text -o stacks.txt PROGRAM" },
	{ SIGNATURE("TRACE:\nx"), NEAR_START, "the compressed output of atrace",
	  "sed '0,/^TRACE:/d' FILE | pigz -dz > trace.txt" },
	{ SIGNATURE("TRACE:\r\nx"), NEAR_START,
	  "the compressed output of atrace, through a terminal",
	  "sed -e '0,/^TRACE:/d' -e 's/\\r$//' FILE | pigz -dz > trace.txt" },
	{ SIGNATURE("# Event count (approx.): "), NEAR_START, PERF_REPORT },
	{ SIGNATURE("# Overhead  "), NEAR_START, PERF_REPORT },
	{ SIGNATURE("# Children  "), NEAR_START, PERF_REPORT },
};

static bool is_foreign(const struct foreign *foreign, const char *head, size_t size)
{
	size_t text_size = strnlen(head, min(size, (size_t)NEAR_START_BYTES));

	if (foreign->offset == NEAR_START)
		return memmem(head, text_size, foreign->signature, foreign->size);
	return size >= foreign->offset + foreign->size &&
	       !memcmp(head + foreign->offset, foreign->signature, foreign->size);
}

/* With -q there is no heading: "    12.50%  dd  [kernel.kallsyms]  [k] vfs_read". */
static bool is_quiet_perf_report(const char *line)
{
	return is_blank(*line) && word_consists_of(word_at(line), DIGITS ".%") &&
	       word_at(line).end[-1] == '%' && (strstr(line, " [k] ") || strstr(line, " [.] "));
}

/* "12.001000000 0 321 321 user dd [user] late_ns=1200", or a line of losses. */
static bool is_device_text(const char *line)
{
	char key[sizeof("late_ns=")] = "";

	return sscanf(line, "%*[0-9].%*[0-9] %*[0-9] %*s %*s %*s %*s %*s %8[a-z_=]", key) == 1 &&
	       (!strcmp(key, "late_ns=") || !strcmp(key, "full="));
}

static int refuse(const char *name, const char *what, const char *command)
{
	return fail("%s is %s; get a file that fpstat reads with: %s", name, what, command);
}

/* Fails, and names the command that converts the file, if @head is that of one. */
static int refuse_foreign(const char *name, const char *head, size_t size)
{
	char *copy __free = head_copy(head, min(size, (size_t)NEAR_START_BYTES));
	char *rest = copy;
	const char *first_line = head_next_line(&rest) ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(foreign_files); i++)
		if (is_foreign(&foreign_files[i], head, size))
			return refuse(name, foreign_files[i].what, foreign_files[i].command);
	if (is_quiet_perf_report(first_line))
		return refuse(name, PERF_REPORT);
	if (is_device_text(first_line))
		return refuse(name, "the text of /dev/fpsample", RECORD);
	if (!strcmp(first_line, "{"))
		return refuse(name, "JSON", RECORD);
	return 0;
}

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
	reader->shows_progress = !options->quiet;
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
