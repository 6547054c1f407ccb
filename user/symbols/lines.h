/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines, from an ELF file's own debug information or its separate debug file. */
#ifndef FPSTAT_SYMBOLS_LINES_H
#define FPSTAT_SYMBOLS_LINES_H

#include "base/table.h"
#include "symbols/finder.h"

struct lines {
	uid_t owner;		 /* of the code's file */
	struct dwarf_file *file; /* NULL if there is no debug information */
	struct table sources;	 /* by path */
};

struct source_line {
	const char *file;      /* as the compiler named it; untrusted */
	const char *directory; /* where the compiler ran; NULL if unknown */
	int number;
};

/* Never NULL, with or without lines. @fd stays the caller's. @finder may be NULL. */
struct lines *lines_create(int fd, const char *path, struct finder *finder);
void lines_destroy(struct lines *lines);
DEFINE_SCOPED(struct lines *, lines_destroy)

/* Returns false if @address has no line. The strings last as long as @lines. */
bool lines_find(const struct lines *lines, u64 address, struct source_line *line);
/*
 * From where it was compiled: clean, and without its indent. "" if it is not to be had, or if the
 * owner of the code or of its debug information could not read it.
 */
const char *lines_text(struct lines *lines, const struct source_line *line);

#endif
