/* SPDX-License-Identifier: GPL-2.0-or-later */
/* kallsyms from a string, for tests and fuzzers. */
#ifndef FPSTAT_UNIT_LISTINGS_H
#define FPSTAT_UNIT_LISTINGS_H

#include <sys/mman.h>

#include "base/descriptor.h"
#include "symbols/kallsyms.h"

static inline struct kallsyms *read_listing_bytes(const void *bytes, size_t size)
{
	int fd __closed = memfd_create("kallsyms", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);

	if (write_whole(fd, bytes, size))
		abort();
	return kallsyms_read(path);
}

static inline struct kallsyms *read_listing(const char *text)
{
	return read_listing_bytes(text, strlen(text));
}

#endif
