/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that processes have mapped as code. One is read when a sample first needs it. */
#ifndef FPSTAT_SOURCE_LIVE_USER_BINARIES_H
#define FPSTAT_SOURCE_LIVE_USER_BINARIES_H

#include "base/cache.h"
#include "source/live/user/pin.h"
#include "symbols/rule.h"

/* Past this, the one that was used longest ago is closed, and found again when it is needed. */
#define MAX_OPEN_BINARIES 512

/* One instruction of a binary. */
struct site {
	const struct symbol *symbol;
	u64 address; /* of link time; 0 if the file could not be read */
	struct frame_rule rule;
	bool is_read;
};

struct site_key {
	u64 binary_id;
	u64 offset_and_use;
};

/* All zeroes is an empty set. */
struct binaries {
	struct binary *by_key;
	u32 nr_open;
	u64 now_ns;
	CACHE(struct site_key, struct site, 13) sites;
};

/*
 * A reference to the file of @range, or NULL if it has none. It takes over the descriptor of @pin,
 * which may be none, if it needs it.
 */
struct binary *binaries_get(struct binaries *binaries, const struct code_range *range,
			    u64 mapped_ns, struct pin *pin);
/* These take NULL too. */
struct binary *binary_get(struct binary *binary);
void binary_put(struct binary *binary);

/* Lets those go that no process has had for a while. */
void binaries_sweep(struct binaries *binaries, u64 now_ns);
/* No reference may be left. */
void binaries_clear(struct binaries *binaries);

/* Where a process has a binary. */
struct region {
	u64 start, end;
	u64 offset;
	struct binary *binary; /* NULL for generated code */
};

/* What is at @address in @region, which @mapper has. The result holds until the next call. */
const struct site *binaries_find(struct binaries *binaries, const struct region *region,
				 const struct mapper *mapper, u64 address, enum site_use use);

#endif
