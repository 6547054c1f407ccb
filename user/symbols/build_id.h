/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GNU build ids, as struct image holds them. */
#ifndef FPSTAT_SYMBOLS_BUILD_ID_H
#define FPSTAT_SYMBOLS_BUILD_ID_H

#include "base/types.h"

/* The first build id note in @bytes, in hexadecimal and interned; "" if there is none. */
const char *build_id_find(const void *bytes, size_t size);

#endif
