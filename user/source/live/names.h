/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's name for an address, as of the record that is being read. */
#ifndef FPSTAT_SOURCE_LIVE_NAMES_H
#define FPSTAT_SOURCE_LIVE_NAMES_H

#include "base/cache.h"
#include "event/symbol.h"
#include "source/live/session.h"

struct name {
	const struct symbol *symbol; /* NULL if the address is not code */
	bool is_fleeting;	     /* it may be wrong after names_expire() */
};

struct names {
	/* private */
	struct kernel_index *index; /* of what was loaded at the start, or NULL */
	struct kallsyms *kallsyms;  /* all the rest */
	const struct session *session;
	bool has_fleeting;
	CACHE(u64, struct name, 13)
	cache; /* an empty slot is right for address 0, which is no code */
};

/* Owns @kallsyms, which is all that it knows. */
struct names *names_create(struct kallsyms *kallsyms);
/* Those of the running kernel. Returns NULL after fail(). */
struct names *names_create_running(const struct session *session);
void names_destroy(struct names *names);

/* Takes in a SYMBOL or MODULE record. Every name found before may now be wrong. */
void names_update(struct names *names, const struct fpsample_record *record);
/* Call between batches: nothing announces that a BPF program has gone. */
void names_expire(struct names *names);

/* Whether a call is at @address, whose name is fleeting and so may be that of data. */
bool names_is_call(const struct names *names, u64 address);

struct name names_look_up(struct names *names, u64 address);

/* The result holds until the next call. */
static inline const struct name *names_find(struct names *names, u64 address)
{
	__auto_type slot = cache_slot(&names->cache, &address);

	if (unlikely(!cache_holds(slot, &address))) {
		slot->key = address;
		slot->value = names_look_up(names, address);
	}
	return &slot->value;
}

#endif
