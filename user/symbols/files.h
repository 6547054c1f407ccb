/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that hold a trace's code, and the parts of them that were in memory. */
#ifndef FPSTAT_SYMBOLS_FILES_H
#define FPSTAT_SYMBOLS_FILES_H

#include "base/table.h"
#include "symbols/elf.h"

/* The size of every instruction but some of Thumb's. */
#define WORD_BYTES 4

struct code_file {
	const char *name;     /* as the input has it; untrusted */
	const char *folder;   /* where to look for it */
	const char *build_id; /* that the input asks for; NULL for any */
	const char *hint;     /* what to say if it is not there; NULL for the plain cause */

	/* Set by code_file_load(): */
	bool tried;
	const char *problem; /* why there are no bytes, as clean text; otherwise NULL */
	int fd;
	const u8 *bytes;
	size_t size;
	struct elf_file *elf; /* NULL for a plain dump */
};

/* Part of a file. It is the same for every process that maps it, at whatever address. */
struct code_part {
	struct code_file *file;
	u64 offset, size;
};

struct mapping {
	u64 start, end;
	u64 base; /* the address of the part's first byte; a later mapping may have covered it */
	struct code_part *part;
};

/* All zeroes is an empty set. */
struct code_files {
	VECTOR(struct code_file *) all; /* in order of appearance */
	struct table by_name, parts;
};

/*
 * The one door to the files that a trace names. Opens the regular file @name below @folder, which
 * stands for the root if @name is absolute. Neither ".." nor a link leads out of it. Returns a
 * descriptor and sets @size, or returns -1 after a fail() that gives the cause alone.
 */
int folder_open(const char *folder, const char *name, u64 *size);
/* Whether @folder has an entry of this name, usable or not. */
bool folder_has(const char *folder, const char *name);

/* Finds or adds a file, without opening it. @folder must outlive @files. */
struct code_file *code_files_get(struct code_files *files, const char *folder, const char *name);
/* @size bytes of @file from @offset on, at @address. */
struct mapping code_files_map(struct code_files *files, struct code_file *file, u64 offset,
			      u64 size, u64 address);
void code_files_clear(struct code_files *files);

/* Opens the file, the first time. Returns whether it can be used. */
bool code_file_load(struct code_file *file);

/* The code at @address and, in @size, how much of it there is. NULL and 0 for none. */
const u8 *mapping_bytes(const struct mapping *mapping, u64 address, u64 *size);
/* @address as the mapping's ELF file has it. False if it has none. */
bool mapping_link_address(const struct mapping *mapping, u64 address, u64 *link_address);

#endif
