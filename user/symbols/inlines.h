/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions are inlined at an instruction, of a program, the kernel or a module. */
#ifndef FPSTAT_SYMBOLS_INLINES_H
#define FPSTAT_SYMBOLS_INLINES_H

#include "symbols/finder.h"

struct inlined {
	const struct symbol **symbols; /* innermost first */
	u32 count;
};

/* Owns @finder. Each image's debug information is read when it is first needed. */
struct inlines *inlines_create(struct finder *finder);
void inlines_destroy(struct inlines *inlines);

/* @address lies in @symbol. The result lasts as long as @inlines. */
struct inlined inlines_find(struct inlines *inlines, const struct symbol *symbol, u64 address);

/* Whether any image so far had debug information. */
bool inlines_found_any(const struct inlines *inlines);

#endif
