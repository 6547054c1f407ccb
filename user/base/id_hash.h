/* SPDX-License-Identifier: GPL-2.0-or-later */
/* uthash, for tables whose key is a 32-bit pid or tid. Those are dense enough to be their own hash. */
#ifndef FPSTAT_BASE_ID_HASH_H
#define FPSTAT_BASE_ID_HASH_H

#include "base/memory.h"

#define HASH_FUNCTION(key, length, hash) ((hash) = *(const u32 *)(key))
#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

#endif
