/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one door to the files that a trace names. */
#ifndef FPSTAT_SYMBOLS_FOLDER_H
#define FPSTAT_SYMBOLS_FOLDER_H

#include "base/types.h"

/*
 * Opens the regular file @name below @folder, which stands for the root if @name is absolute.
 * Neither ".." nor a link leads out of it. Returns a descriptor and sets @size, or returns -1
 * after a fail() that gives the cause alone.
 */
int folder_open(const char *folder, const char *name, u64 *size);

/* Whether @folder has an entry of this name, usable or not. */
bool folder_has(const char *folder, const char *name);

#endif
