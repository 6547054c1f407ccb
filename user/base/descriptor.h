/* SPDX-License-Identifier: GPL-2.0-or-later */
/* File descriptors. These calls leave no message, and any thread may make them. */
#ifndef FPSTAT_BASE_DESCRIPTOR_H
#define FPSTAT_BASE_DESCRIPTOR_H

#include <errno.h>
#include <unistd.h>

#include "base/memory.h"

/* For "int fd __closed = ...;". -1 is none. It leaves errno alone. */
static inline void close_scoped(const int *fd)
{
	int cause = errno;

	if (*fd >= 0)
		close(*fd);
	errno = cause;
}
#define __closed __cleanup(close_scoped)

/* Moves a descriptor out of its scoped variable. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* Whether all @size bytes were there. */
static inline bool read_at(int fd, void *bytes, size_t size, u64 offset)
{
	return pread(fd, bytes, size, offset) == (ssize_t)size;
}

/* Returns 0, or -1 with errno set. */
static inline int write_whole(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (count < 0)
			return -1;
		done += count;
	}
	return 0;
}

#endif
