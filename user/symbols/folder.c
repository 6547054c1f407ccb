// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/precious.h"
#include "base/text.h"

static bool lies_below(const char *path, const char *root)
{
	return !strcmp(root, "/") || (text_starts_with(path, root) && path[strlen(root)] == '/');
}

int folder_open(const char *folder, const char *name, u64 *size)
{
	char *joined __free = xasprintf("%s/%s", folder, name);
	char *root __free = realpath(folder, NULL);
	char *path __free = root ? realpath(joined, NULL) : NULL;
	struct stat status;
	int fd;

	if (!path || stat(path, &status))
		return fail("%s", errno == ENOENT ? "not found" : strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail("not a regular file");
	if (!lies_below(path, root))
		return fail("leads outside %s", folder);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return fail("%s", strerror(errno));
	precious_add_input(fd);
	*size = status.st_size;
	return fd;
}

bool folder_has(const char *folder, const char *name)
{
	char *path __free = xasprintf("%s/%s", folder, name);
	struct stat status;

	return !lstat(path, &status);
}
