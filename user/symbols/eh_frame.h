/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The .eh_frame of an untrusted program: where its functions lie, and its call frame information. */
#ifndef FPSTAT_SYMBOLS_EH_FRAME_H
#define FPSTAT_SYMBOLS_EH_FRAME_H

#include <elfutils/libdw.h>

#include "symbols/elf_reader.h"

/* Does not keep @elf. It is empty if the file has none, or one of more than @max_bytes. */
struct eh_frame *eh_frame_create(struct elf_reader *elf, size_t max_bytes);
void eh_frame_destroy(struct eh_frame *frames);
/* The memory that it holds. */
size_t eh_frame_bytes(const struct eh_frame *frames);

/* Whether an FDE covers @address. Gives its bounds, or else those of the hole between FDEs. */
bool eh_frame_bounds(const struct eh_frame *frames, u64 address, u64 *start, u64 *end);
/* Leaves out the FDEs that libdw cannot safely run. NULL if there are none, or it is not arm64's. */
Dwarf_CFI *eh_frame_cfi(const struct eh_frame *frames);

#endif
