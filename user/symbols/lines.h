/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines, from an ELF file's own debug information or that under /usr/lib/debug. */
#ifndef FPSTAT_SYMBOLS_LINES_H
#define FPSTAT_SYMBOLS_LINES_H

#include <elfutils/libdwfl.h>

#include "base/memory.h"
#include "base/table.h"

struct lines {
	Dwfl *session;
	/* At its link-time addresses. A kernel module's sections are laid out one after another. */
	Dwfl_Module *module;
	struct table sources; /* by path */
};

struct source_line {
	const char *file;      /* as the compiler named it; untrusted */
	const char *directory; /* where the compiler ran; NULL if unknown */
	int number;
};

/* Succeeds for any ELF file, with or without lines. @fd stays the caller's. */
struct lines *lines_create(int fd, const char *name);
void lines_destroy(struct lines *lines);
DEFINE_SCOPED(struct lines *, lines_destroy)

/* Returns false if @address has no line. The strings last as long as @lines. */
bool lines_find(const struct lines *lines, u64 address, struct source_line *line);
/* From where it was compiled: clean, and without its indent. "" if it is not to be had. */
const char *lines_text(struct lines *lines, const struct source_line *line);

#endif
