// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/progress_files.h"

#define READ_BYTES (64 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader *reader_create(const char *path)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	gzFile file = gzdopen(fd, "rb");
	struct reader *reader;
	struct stat status;

	if (!file) {
		fail_errno("cannot read %s", path);
		return NULL;
	}
	output_protect_input(fd);
	reader = xcalloc(1, sizeof(*reader));
	reader->name = xstrdup(standard ? "standard input" : path);
	reader->file = file;
	reader->buffer = xmalloc(READER_MAX_LINE + READ_BYTES + 1);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		reader->stored_size = status.st_size;
	if (!standard && reader->stored_size && gzdirect(file))
		reader->size = reader->stored_size;
	return reader;
}

void reader_destroy(struct reader *reader)
{
	gzclose(reader->file);
	free(reader->buffer);
	free(reader->name);
	free(reader);
}

static void show_progress(const struct reader *reader)
{
	u64 size = reader->stored_size;

	progress_read(reader->name, size ? gzoffset(reader->file) : gztell(reader->file), size);
}

static int fill(struct reader *reader)
{
	int count, status;

	if (reader->shows_progress && progress_is_due())
		show_progress(reader);

	reader->end -= reader->start;
	memmove(reader->buffer, reader->buffer + reader->start, reader->end);
	reader->start = 0;

	count = gzread(reader->file, reader->buffer + reader->end, READ_BYTES);
	if (count > 0) {
		reader->end += count;
		return 0;
	}
	gzerror(reader->file, &status);
	if (status == Z_ERRNO)
		return fail_errno("cannot read %s", reader->name);
	if (status != Z_OK)
		return fail("%s: the gzip data is damaged or cut short; copy the file again",
			    reader->name);
	reader->at_end = true;
	return 0;
}

ssize_t reader_peek(struct reader *reader, size_t wanted, const char **bytes)
{
	wanted = min(wanted, (size_t)READER_MAX_LINE);
	while (reader->end - reader->start < wanted && !reader->at_end)
		if (fill(reader))
			return -1;
	*bytes = reader->buffer + reader->start;
	return reader->end - reader->start;
}

void reader_skip(struct reader *reader, size_t count)
{
	reader->start += count;
}

int reader_seek(struct reader *reader, u64 offset)
{
	reader->start = reader->end = 0;
	reader->at_end = false;
	if (gzseek(reader->file, offset, SEEK_SET) < 0)
		return fail_errno("cannot read %s", reader->name);
	return 0;
}

int reader_line(struct reader *reader, char **line, size_t *length)
{
	char *start, *end;

	while (!(end = memchr(reader->buffer + reader->start, '\n', reader->end - reader->start))) {
		if (reader->at_end && reader->start == reader->end)
			return 0;
		if (reader->at_end)
			break;
		if (reader->end - reader->start >= READER_MAX_LINE)
			return fail("%s:%" PRIu64 ": the line is longer than the limit of 1 MiB",
				    reader->name, reader->line_number + 1);
		if (fill(reader))
			return -1;
	}
	start = reader->buffer + reader->start;
	reader->line_unended = !end;
	reader->start = end ? (size_t)(end + 1 - reader->buffer) : reader->end;
	if (!end)
		end = reader->buffer + reader->end;
	if (end > start && end[-1] == '\r')
		end--;
	*end = '\0';
	if (!reader->line_number++ && !strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		start += strlen(BYTE_ORDER_MARK);
	*line = start;
	*length = end - start;
	return 1;
}

int fail_cr_line_ends(const char *name)
{
	return fail("%s has CR alone for line ends; convert it with \"tr '\\r' '\\n'\"", name);
}
