/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether call frame instructions are safe to give to libdw. It allocates room for every register
 * up to the highest that they name, and copies all of that for each state that they remember: six
 * bytes can ask for gigabytes.
 */
#ifndef FPSTAT_SYMBOLS_CFI_CHECK_H
#define FPSTAT_SYMBOLS_CFI_CHECK_H

#include "base/types.h"

/* arm64's registers end at 127, which is also the most that a LEB128 of one byte can say. */
#define CFI_MAX_REGISTER 127

bool cfi_is_harmless(const u8 *instructions, const u8 *end);

#endif
