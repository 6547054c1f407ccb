/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which function an address of a trace is in: by its symbol or, with none, by what is called. */
#ifndef FPSTAT_CORESIGHT_PLACES_H
#define FPSTAT_CORESIGHT_PLACES_H

#include "symbols/kallsyms.h"
#include "symbols/files.h"

struct place {
	const struct symbol *symbol; /* SYMBOL_ADDRESS if a call target stands for the function */
	u64 start, end;		     /* what else has the same symbol */
	bool has_entry;		     /* the symbol's start is known to be where a function begins */
	bool follows_call;	     /* the address that was asked for does */
};

struct places;

/*
 * Learns call targets as it is asked. Each history has its own, so that it reads the same whatever
 * else is decoded. @kallsyms may be NULL.
 */
struct places *places_create(struct kallsyms *kallsyms);
void places_destroy(struct places *places);

/* @mapping holds @address, or is NULL. @called says that a function begins there. */
struct place places_find(struct places *places, const struct mapping *mapping, u64 address,
			 bool called);

#endif
