/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A64 instructions as text, from binutils' objdump. */
#ifndef FPSTAT_SYMBOLS_DISASSEMBLE_H
#define FPSTAT_SYMBOLS_DISASSEMBLE_H

#include "event/event.h"

/* @text is clean, without tabs or objdump's comments, and lasts only for the call. */
typedef void instruction_fn(void *context, u64 address, const char *text);

/* Each of these starts one process, and returns 0 or -1. */
int disassemble_bytes(const void *bytes, size_t size, u64 address, instruction_fn *take_instruction,
		      void *context);
/* From an ELF file, which also names the targets of branches. */
int disassemble_section(int fd, const char *section, u64 address, u64 size,
			instruction_fn *take_instruction, void *context);

#endif
