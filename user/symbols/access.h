/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file can name others. We run as root, and must not show its owner what they could not read. */
#ifndef FPSTAT_SYMBOLS_ACCESS_H
#define FPSTAT_SYMBOLS_ACCESS_H

#include <sys/types.h>

#include "base/types.h"

/* Where the file that is open as @fd lies, with no link on the way; for free(). NULL if unknown. */
char *access_real_path(int fd);

/*
 * Whether @user could surely read the file that is open as @fd: it and each folder on the way to it
 * are theirs, or open to all. What a group alone may read does not count.
 */
bool access_allows(int fd, uid_t user);

#endif
