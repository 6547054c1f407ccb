// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/access.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

char *access_real_path(int fd)
{
	char *link __free = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX] = "";
	ssize_t length = readlink(link, path, sizeof(path));

	return length > 0 && length < PATH_MAX && *path == '/' ? xstrdup(path) : NULL;
}

static bool is_open_to(const struct stat *about, uid_t user, mode_t needed)
{
	return about->st_uid == user || (about->st_mode & needed) == needed;
}

bool access_allows(int fd, uid_t user)
{
	char *path __free = NULL;
	struct stat about;

	if (!user || user == geteuid())
		return true;
	path = access_real_path(fd);
	if (!path || fstat(fd, &about) || !is_open_to(&about, user, S_IRGRP | S_IROTH))
		return false;
	for (char *slash; (slash = strrchr(path, '/')) != path;) {
		*slash = '\0';
		if (lstat(path, &about) || !is_open_to(&about, user, S_IXGRP | S_IXOTH))
			return false;
	}
	return true;
}
