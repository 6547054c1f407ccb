/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of one image, by address. They may be added in any order, and at any time. */
#ifndef FPSTAT_SYMBOLS_SYMTAB_H
#define FPSTAT_SYMBOLS_SYMTAB_H

#include "event/symbol.h"

/* Of several names for one address, an earlier binding is preferred. */
enum binding {
	BINDING_GLOBAL,
	BINDING_LOCAL,
	BINDING_WEAK,
	BINDING_NO_CODE, /* only ends the function before it */
};

struct symtab_entry {
	u64 start;
	u32 size; /* 0: up to the next entry */
	u8 binding;
	bool is_init : 1;
	/* private; a kernel has some 60,000 of these */
	bool was_found : 1;
	u16 twin;
	union {
		const char *name;
		const struct symbol *symbol; /* once it was found */
	};
};

/* @live says that the image is part of the running kernel, whose build ids are then read. */
struct symtab *symtab_create(const char *image_name, bool live);
void symtab_destroy(struct symtab *symtab);
const char *symtab_name(const struct symtab *symtab);

/* Mapping symbols and the compiler's labels are left out. */
void symtab_add(struct symtab *symtab, const char *name, struct symtab_entry entry);
void symtab_drop_init(struct symtab *symtab);
const struct symbol *symtab_find(struct symtab *symtab, u64 address);

#endif
