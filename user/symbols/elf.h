/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The segments, functions and build id of an ELF file. Addresses are those of link time. */
#ifndef FPSTAT_SYMBOLS_ELF_H
#define FPSTAT_SYMBOLS_ELF_H

#include <gelf.h>

#include "symbols/symtab.h"

struct elf_segment {
	u64 address, offset, size;
	bool executable;
};

struct elf_file {
	bool relocatable;
	bool as_kallsyms;     /* its aliases rank as in the running kernel */
	const char *build_id; /* as struct image has it */
	u64 text, stext;      /* a kernel's _text and _stext; otherwise 0 */
	VECTOR(struct elf_segment) segments;
	struct symtab functions; /* its image and kind are for the caller to set */
};

/* NULL if @fd is no ELF file. What is damaged is left out. */
struct elf_file *elf_file_read(int fd);
/* The same of an open file, which it does not keep. */
struct elf_file *elf_file_create(Elf *elf, bool as_kallsyms);
void elf_file_destroy(struct elf_file *file);

/* Where the byte at @offset in the file is loaded. False if it is not. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address);

/* A build id's bytes as text, for free(). */
char *build_id_format(const u8 *bytes, size_t size);
/* The first build id in @bytes, or the first that is @wanted; "" if there is none. */
const char *build_id_find(const void *bytes, size_t size, const char *wanted);

#endif
