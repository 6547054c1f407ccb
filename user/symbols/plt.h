/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stubs through which an untrusted arm64 or 32-bit ARM program calls into libraries. */
#ifndef FPSTAT_SYMBOLS_PLT_H
#define FPSTAT_SYMBOLS_PLT_H

#include "symbols/elf_reader.h"
#include "symbols/symtab.h"

/* Adds them to @stubs as "NAME@plt", until that is full. @functions names the program's IFUNCs. */
void plt_read(struct symtab *stubs, struct elf_reader *elf, struct symtab *functions);

#endif
