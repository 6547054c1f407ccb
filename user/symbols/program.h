/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A user program or library, and a name for each of its addresses, which are those of link time.
 * The file is untrusted, and may change or shrink at any time.
 */
#ifndef FPSTAT_SYMBOLS_PROGRAM_H
#define FPSTAT_SYMBOLS_PROGRAM_H

#include <elfutils/libdw.h>

#include "event/symbol.h"

/*
 * Owns @fd, even if it fails. @path is the file's name below @root, as untrusted_find() takes them;
 * debug files are looked for there too, during this call. NULL if it is no ELF file, or too large.
 */
struct program *program_create(int fd, const char *path, int root);
void program_destroy(struct program *program);

/* Where the byte at @offset in the file is loaded. False if it is not. */
bool program_address(const struct program *program, u64 offset, u64 *address);
/* The SYMBOL_USER that holds @address; never NULL. One without a name is "FILE+0xSTART". */
const struct symbol *program_symbol(struct program *program, u64 address);

/* Its .eh_frame, which lasts as long as it does. NULL if it has none, or is not arm64 code. */
Dwarf_CFI *program_cfi(struct program *program);
/* Reads up to @count instructions from @address on. Returns how many; 0 if it is not arm64 code. */
size_t program_code(struct program *program, u64 address, u32 *instructions, size_t count);

/* Lowers the limit on the tables of all programs together. What does not fit goes unnamed. */
void program_limit_memory(u64 bytes);

#endif
