/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that an untrusted program's symbol tables name, wherever those are kept. */
#ifndef FPSTAT_SYMBOLS_FUNCTIONS_H
#define FPSTAT_SYMBOLS_FUNCTIONS_H

#include "symbols/eh_frame.h"
#include "symbols/symtab.h"

/*
 * Adds them to @functions until that is full. @debug is the separate debug file, or NULL. Names
 * lose their versions, and are cut to MANGLED_MAX_BYTES.
 */
void functions_read(struct symtab *functions, struct elf_reader *elf, struct elf_reader *debug,
		    const struct eh_frame *frames);

#endif
