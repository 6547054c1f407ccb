/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions in the pclntab of Go 1.18 and later, which even a stripped program keeps. */
#ifndef FPSTAT_SYMBOLS_GO_TABLE_H
#define FPSTAT_SYMBOLS_GO_TABLE_H

#include "symbols/elf_reader.h"
#include "symbols/symtab.h"

/* The addresses that a table names. Both are 0 without one. */
struct go_text {
	u64 start, end;
};

struct go_text go_table_read(struct elf_reader *elf, struct symtab *functions);

#endif
