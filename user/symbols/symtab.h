/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions of one image, by their offset from its base, so that one table serves the image
 * wherever it is loaded. They may be added in any order, and at any time.
 */
#ifndef FPSTAT_SYMBOLS_SYMTAB_H
#define FPSTAT_SYMBOLS_SYMTAB_H

#include "base/memory.h"
#include "event/symbol.h"

/* Of several names for one offset, a lower rank is preferred. */
enum rank {
	RANK_GLOBAL,
	RANK_LOCAL,
	RANK_WEAK,
	RANK_INTERNAL,		  /* added to those, for a name that a library keeps to itself */
	RANK_NO_CODE = UINT8_MAX, /* only ends the function before it */
};

struct symtab_entry {
	u64 offset;
	u32 size; /* of a label, the most that it can be; 0 to guess */
	u8 rank;
	bool is_label : 1; /* ends at the next entry, and names code only where no function does */
	bool is_init : 1;
	/* private; a kernel has some 60,000 of these */
	bool was_found : 1;
	u16 twin;
	union {
		const char *name;
		const struct symbol *symbol; /* once it was found, at the last base that it had */
	};
};

/* All zeroes is an empty table. */
struct symtab {
	const struct image *image; /* these two are given to its symbols */
	enum symbol_kind kind;
	size_t max_bytes;  /* for symtab_is_full() */
	bool has_no_twins; /* its namesakes are one function */
	/* private */
	VECTOR(struct symtab_entry) entries, aliases;
	struct arena names;
	bool is_settled;
};

void symtab_add(struct symtab *symtab, const char *name, struct symtab_entry entry);
void symtab_drop_init(struct symtab *symtab);
/* Frees what only symtab_find_name() needs. */
void symtab_drop_aliases(struct symtab *symtab);
/* The memory that it holds. */
size_t symtab_bytes(const struct symtab *symtab);
/* Whether a reader of an untrusted file should stop adding to it. */
bool symtab_is_full(const struct symtab *symtab);
/* Frees all that the table holds. The symbols that it gave stay valid. */
void symtab_clear(struct symtab *symtab);

/* The function that holds @address when the image is at @base, or NULL. */
const struct symbol *symtab_find(struct symtab *symtab, u64 base, u64 address);
/* The same at base 0, but not interned: the name in @description is the table's. */
bool symtab_describe(struct symtab *symtab, u64 offset, struct symbol *description);
/* The same for the function that is @index-th by offset, from 0. */
bool symtab_describe_nth(struct symtab *symtab, size_t index, struct symbol *description);
/* The bounds of the function that holds @offset, or else of the hole between functions. */
void symtab_bounds(struct symtab *symtab, u64 offset, u64 *start, u64 *end);
/* The entry that goes by @symbol's name and twin, even as an alias; or NULL. */
const struct symtab_entry *symtab_find_name(struct symtab *symtab, const struct symbol *symbol);

#endif
