/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes an untrusted file fit for libdw, which maps it and uncompresses all its sections. Each
 * descriptor stays the caller's. What takes memory is taken off @room, and refused beyond it.
 */
#ifndef FPSTAT_SYMBOLS_VETTING_H
#define FPSTAT_SYMBOLS_VETTING_H

#include "base/types.h"

#define VETTING_ROOM (1 << 30)

/* These only read headers. No file has the build id "". */
bool file_has_build_id(int fd, const char *build_id);
bool file_may_have_dwarf(int fd);
bool file_is_relocatable(int fd);

/* A descriptor of the same bytes that nobody else will truncate; or -1. */
int vet_for_libdw(int fd, u64 *room);
/* A descriptor of a copy, unpacked if need be, for vet_for_libdw(); or -1. */
int vet_unpack(int fd, u64 room);

#endif
