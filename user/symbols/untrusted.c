// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/untrusted.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int untrusted_find(int root, const char *path, struct stat *about)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int handle __closed = root == OWN_ROOT ?
				      open(path, how.flags) :
				      syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (handle < 0 || fstat(handle, about) || !S_ISREG(about->st_mode))
		return -1;
	return take_fd(&handle);
}

int untrusted_open(int handle)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	/* Without O_NONBLOCK, its owner could hold us up with a lease. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
