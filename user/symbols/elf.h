/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The segments, functions and build id of an ELF file. Addresses are those of link time. */
#ifndef FPSTAT_SYMBOLS_ELF_H
#define FPSTAT_SYMBOLS_ELF_H

#include "base/arena.h"
#include "base/memory.h"

struct elf_segment {
	u64 address, offset, size;
	bool executable;
};

struct elf_function {
	u64 start, end;
	const char *name;
	u16 twin;
	u8 rank; /* of aliases, the lowest gives the name */
};

struct elf_file {
	bool relocatable;
	char *build_id;	 /* in hexadecimal; NULL for none */
	u64 text, stext; /* a kernel's _text and _stext; otherwise 0 */
	VECTOR(struct elf_segment) segments;
	VECTOR(struct elf_function) functions; /* in order, and without overlaps */
	struct arena names;
};

/* NULL if @fd is no ELF file. What is damaged is left out. */
struct elf_file *elf_file_read(int fd);
void elf_file_destroy(struct elf_file *file);

/* Where the byte at @offset in the file is loaded. False if it is not. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address);

/*
 * The function that holds @address, or NULL. Sets @start and @end to its bounds, or to those of
 * the hole between functions.
 */
const struct elf_function *elf_file_find(const struct elf_file *file, u64 address, u64 *start,
					 u64 *end);

/* A build id's bytes as text, for free(). */
char *build_id_format(const u8 *bytes, size_t size);

#endif
