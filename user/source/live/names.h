/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's name for an address, as of the record that is being read. */
#ifndef FPSTAT_SOURCE_LIVE_NAMES_H
#define FPSTAT_SOURCE_LIVE_NAMES_H

#include "event/symbol.h"
#include "source/live/session.h"

#define NAMES_CACHE_BITS 13

struct name {
	u64 address;
	const struct symbol *symbol; /* NULL if the address is not code */
	u32 generation;
	bool is_fleeting; /* it may be wrong after names_expire() */
};

struct names {
	/* private */
	struct kallsyms *kallsyms;
	const struct session *session;
	u32 generation;
	bool has_fleeting;
	struct name cache[1 << NAMES_CACHE_BITS];
};

/* Owns @kallsyms. Without a @session, that is all it knows. */
struct names *names_create(struct kallsyms *kallsyms, const struct session *session);
void names_destroy(struct names *names);

/* Takes in a SYMBOL or MODULE record. Every name found before may now be wrong. */
void names_update(struct names *names, const struct fpsample_record *record);
/* Call between batches: nothing announces that a BPF program has gone. */
void names_expire(struct names *names);

/* Whether a call is at @address, whose name is fleeting and so may be that of data. */
bool names_is_call(const struct names *names, u64 address);

void names_fill(struct names *names, struct name *name, u64 address);

/* The result holds until the next call. */
static inline const struct name *names_find(struct names *names, u64 address)
{
	struct name *name =
		&names->cache[(address >> 2 ^ address >> 15) % ARRAY_SIZE(names->cache)];

	if (unlikely(name->address != address || name->generation != names->generation))
		names_fill(names, name, address);
	return name;
}

#endif
