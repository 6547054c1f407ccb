/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the functions and the members of groups, so that the page holds each name once. */
#ifndef FPSTAT_VIEW_FLAME_PAGE_CATALOGUE_H
#define FPSTAT_VIEW_FLAME_PAGE_CATALOGUE_H

#include "base/json.h"
#include "profile/group.h"

/* All zeroes is an empty one. */
struct catalogue {
	VECTOR(struct subject) list;
	struct table numbers;
};

/* From 0, in the order in which they are first asked for. */
u32 catalogue_number(struct catalogue *catalogue, struct subject subject);

/* A new Frame of data.mjs. @only is a difference's --only, or NULL. */
struct json_object *catalogue_describe(const struct catalogue *catalogue, size_t number,
				       const char *only);
void catalogue_clear(struct catalogue *catalogue);

#endif
