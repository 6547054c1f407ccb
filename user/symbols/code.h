/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code behind a recording: a vmlinux, a module, a raw Image such as kernel8.img, or a program. */
#ifndef FPSTAT_SYMBOLS_CODE_H
#define FPSTAT_SYMBOLS_CODE_H

#include "symbols/disassemble.h"
#include "symbols/elf.h"
#include "symbols/lines.h"
#include "symbols/program.h"
#include "symbols/unpack.h"

/* No function comes near it, so it bounds the work that a damaged file can cause. */
#define CODE_MAX_FUNCTION_BYTES (4 << 20)

struct code {
	const char *path;
	struct lines *lines; /* NULL for a raw Image */

	/* Of kernel code: */
	char *image_location; /* of the recorded kernel, for advice */
	struct unpacked *file;
	struct dwarf_file *layout; /* these two are NULL for a raw Image */
	struct elf_file *elf;

	/* Of user code: */
	struct program *program;
};

/* Where a function is in the file. */
struct place {
	u64 address; /* as the disassembly counts */
	u64 size;
	const char *section; /* in an ELF file */
	u64 line_address;    /* for lines_find() */
};

/* @path must outlive the code. @release is the recorded kernel's, or NULL. */
struct code *code_create(const char *path, const char *release, size_t max_bytes);
/* For user code: the file at @path, or with NULL the one that @finder finds for @image. */
struct code *code_create_program(struct finder *finder, const struct image *image,
				 const char *path);
void code_destroy(struct code *code);
DEFINE_SCOPED(struct code *, code_destroy)

/* Fails, saying why, unless the file has @image's build id. */
int code_check(const struct code *code, const struct image *image);
/* @seen_bytes of the function are known to exist. */
int code_find(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
	      struct place *place);
/* The function of a program that holds @address; NULL for kernel code. */
const struct symbol *code_function(const struct code *code, u64 address);
int code_disassemble(const struct code *code, const struct symbol *symbol,
		     const struct place *place, instruction_fn *take_instruction, void *context);

#endif
