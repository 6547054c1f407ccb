/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Kernels and modules as distributions ship them: plain, or in gzip, xz or zstd. */
#ifndef FPSTAT_SYMBOLS_UNPACK_H
#define FPSTAT_SYMBOLS_UNPACK_H

#include "base/memory.h"

/* Above any vmlinux with its debug information. */
#define UNPACK_MAX_BYTES (2000U << 20)

struct unpacked {
	int fd; /* a regular file of the same bytes, for libelf and objdump */
	const u8 *bytes;
	size_t size;
};

struct unpacked *unpacked_create(const char *path, size_t max_bytes);
/* Owns @fd, which may be the -1 of a failed call. */
struct unpacked *unpacked_create_from(int fd, size_t max_bytes);
void unpacked_destroy(struct unpacked *file);
DEFINE_SCOPED(struct unpacked *, unpacked_destroy)

#endif
