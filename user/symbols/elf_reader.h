/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads parts of an untrusted, little-endian ELF file, within limits, and gives a 32-bit one's
 * structures in their 64-bit form. libelf would allocate whatever the headers ask for, and to check
 * them first is no help with a file that can change in between.
 */
#ifndef FPSTAT_SYMBOLS_ELF_READER_H
#define FPSTAT_SYMBOLS_ELF_READER_H

#include <elf.h>

#include "base/memory.h"

/* A file with more sections is read as if it had none; one with more segments is refused. */
#define ELF_MAX_SECTIONS 1024
#define ELF_MAX_SEGMENTS 256
/* Of one part that is held in memory, and of all that one reader reads. */
#define ELF_MAX_PART_BYTES (128 << 20)
#define ELF_MAX_READ_BYTES (512 << 20)

struct elf_reader {
	bool is_64;
	u16 machine;
	VECTOR(Elf64_Phdr) segments;
	VECTOR(Elf64_Shdr) sections;
	/* private */
	int fd;
	const u8 *memory;
	u64 size, read_bytes;
	char *names;
	size_t names_size;
};

/* NULL if it is no such file. @fd and @memory stay the caller's, and must outlast the reader. */
struct elf_reader *elf_reader_create(int fd);
struct elf_reader *elf_reader_create_in_memory(const void *memory, size_t size);
void elf_reader_destroy(struct elf_reader *elf);
DEFINE_SCOPED(struct elf_reader *, elf_reader_destroy)

/* All of the bytes, or false. */
bool elf_reader_read(struct elf_reader *elf, u64 offset, void *bytes, u64 size);
/* The same for free(), with a NUL after them; or NULL. */
void *elf_reader_copy(struct elf_reader *elf, u64 offset, u64 size);
/* Where in the file the byte that is loaded at @address is, and how many are @left from there. */
bool elf_reader_offset(const struct elf_reader *elf, u64 address, u64 *offset, u64 *left);

/* These give only sections whose bytes are in the file, and not compressed; otherwise NULL. */
const Elf64_Shdr *elf_reader_section(const struct elf_reader *elf, const char *name);
const Elf64_Shdr *elf_reader_section_of_type(const struct elf_reader *elf, u32 type);
const Elf64_Shdr *elf_reader_section_at(const struct elf_reader *elf, size_t index);
/* A copy of all of @section, which may be NULL, as elf_reader_copy() makes it. */
void *elf_reader_contents(struct elf_reader *elf, const Elf64_Shdr *section);

/* As struct image has it. */
const char *elf_reader_build_id(struct elf_reader *elf);

/* A section of symbols or of relocations, read a piece at a time. Set the first two fields. */
struct elf_table {
	struct elf_reader *elf;
	const Elf64_Shdr *section; /* NULL is an empty one */
	/* private */
	u64 start, size;
	u8 piece[8 << 10];
};

/* False beyond the end. A relocation that has no addend is given one of 0. */
bool elf_table_symbol(struct elf_table *table, u64 index, Elf64_Sym *symbol);
bool elf_table_relocation(struct elf_table *table, u64 index, Elf64_Rela *relocation);
/* Of the symbol at @index, from a section of type SHT_GNU_versym. */
bool elf_table_version(struct elf_table *table, u64 index, Elf64_Versym *version);

#endif
