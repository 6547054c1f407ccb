/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one door to files whose names other people choose. A file is first found, which opens
 * nothing, and so can neither block on a FIFO nor stir a device. Read it with pread(), never through
 * a mapping: its owner may truncate it. These calls leave no message, and any thread may make them.
 */
#ifndef FPSTAT_SYMBOLS_UNTRUSTED_H
#define FPSTAT_SYMBOLS_UNTRUSTED_H

#include <sys/stat.h>

#include "base/descriptor.h"

/* For a root: our own, where links of any kind are followed. */
#define OWN_ROOT (-1)

/*
 * An O_PATH handle of the regular file at @path, which is described in @about; or -1. @root is a
 * folder's descriptor. It stands for "/", and neither ".." nor a link leads out of it.
 */
int untrusted_find(int root, const char *path, struct stat *about);
/* A descriptor that reads the very file of @handle, which stays the caller's; or -1. */
int untrusted_open(int handle);

#endif
