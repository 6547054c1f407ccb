/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole stacks as views draw them, and their weights. */
#ifndef FPSTAT_PROFILE_CHAIN_H
#define FPSTAT_PROFILE_CHAIN_H

#include "profile/group.h"

/* Its links, innermost first. */
struct chain {
	const struct function *marker; /* of masked time or of the kind of wait; or NULL */
	const struct path *path;
	struct subject root; /* the stack's group; all zeroes for none */
	u64 weight, squares;
};

/* GROUP_FUNCTION gives no root, nor does GROUP_TASK if the source has no tasks. */
struct chain chain_of(const struct profile_entry *entry, enum group root);

/* Takes the innermost link off @chain. All zeroes once there is none. */
struct subject chain_pop(struct chain *chain);

/* The distinct chains of a profile, which must outlive them. */
struct chains {
	VECTOR(struct chain *) list; /* heaviest first */

	/* private */
	const struct profile *profile;
	struct table table;
};

/* Of the entries that @focus covers. */
struct chains *chains_create(const struct profile *profile, struct subject focus, enum group root);
void chains_destroy(struct chains *chains);
DEFINE_SCOPED(struct chains *, chains_destroy)

/* Whether one of @chains equals @other, a chain of another profile. */
bool chains_hold(const struct chains *chains, const struct chain *other);

#endif
