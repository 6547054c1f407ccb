/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells apart static functions that share a name. A file's clones of a function differ in their
 * suffixes, so a name that comes again starts the next twin, and the clones after it are its own:
 *
 *	foo.isra.0  foo.cold  foo.isra.0  foo.constprop.0
 *	0           0         1           1
 */
#ifndef FPSTAT_SYMBOLS_TWINS_H
#define FPSTAT_SYMBOLS_TWINS_H

#include "base/types.h"

bool twins_share_base(const char *a, const char *b);
/* @names are in the order of their addresses. Returns a number for each, to be freed. */
u16 *twins_number(const char *const *names, size_t count);

#endif
