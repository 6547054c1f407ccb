/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the page's data. data.mjs gives the type of each. */
#ifndef FPSTAT_VIEW_FLAME_PAGE_PARTS_H
#define FPSTAT_VIEW_FLAME_PAGE_PARTS_H

#include "base/json.h"
#include "view/flame/draw.h"
#include "view/flame/flame.h"
#include "view/flame/page/catalogue.h"

void page_add_about(struct json_object *about, const struct flame *flame,
		    const struct caption *caption);

/* Prints the members "scenes" and "columns". */
void page_print_weights(FILE *out, const struct flame *flame, struct catalogue *catalogue);

/* Adds "delays", if any thread was late. */
void page_add_delays(struct json_object *about, const struct flame *flame,
		     struct catalogue *catalogue);

#endif
