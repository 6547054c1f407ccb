/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that no report or export may write over: those that this run uses, and recordings,
 * which cannot be made again. They are known by inode and by content, whatever they are called.
 */
#ifndef FPSTAT_BASE_PRECIOUS_H
#define FPSTAT_BASE_PRECIOUS_H

#include "base/types.h"

/* Whoever opens an input calls this. */
void precious_add_input(int fd);
/* @role is a constant, such as "an input". */
void precious_add_path(const char *path, const char *role);

/*
 * Fails, with the reason alone, if @path is precious. A file that cannot be read may be a
 * recording, which matters only if it is to be @replaced.
 */
int precious_check(const char *path, bool replaced);

/* Whether @path holds a recording made by fpstat. */
bool precious_is_ours(const char *path);

#endif
