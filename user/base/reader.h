/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file or a pipe, gzipped or not, read as bytes or as lines. */
#ifndef FPSTAT_BASE_READER_H
#define FPSTAT_BASE_READER_H

#include <sys/types.h>

#include "base/memory.h"

#define READER_MAX_LINE (1 << 20)

struct reader {
	char *name;	   /* for messages */
	u64 line_number;   /* of the last line returned */
	bool line_unended; /* that line ran into the end of the file */
	u64 size;	   /* of a plain file, in which reader_seek() works; otherwise 0 */
	bool shows_progress;
	/* private */
	struct gzFile_s *file;
	u64 stored_size; /* of a regular file, gzipped or not; otherwise 0 */
	char *buffer;
	size_t start, end;
	bool at_end;
};

/* "-" is standard input. */
struct reader *reader_create(const char *path);
void reader_destroy(struct reader *reader);
DEFINE_SCOPED(struct reader *, reader_destroy)

/*
 * Points @bytes at what comes next, without consuming it. Returns how much is there: at least
 * @wanted (up to READER_MAX_LINE) unless the file ends sooner, or -1.
 */
ssize_t reader_peek(struct reader *reader, size_t wanted, const char **bytes);
/* Consumes @count of the bytes that reader_peek() showed. */
void reader_skip(struct reader *reader, size_t count);
int reader_seek(struct reader *reader, u64 offset);

/*
 * Gives the next line, without its LF or CRLF or the file's byte order mark. It ends in a NUL and
 * may be changed until the next call. Returns 1, or 0 at the end, or -1.
 */
int reader_line(struct reader *reader, char **line, size_t *length);

/* Returns -1, after a fail() that says how to convert the file @name. */
int fail_cr_line_ends(const char *name);

#endif
