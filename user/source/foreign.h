/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that fpstat knows and cannot read. */
#ifndef FPSTAT_SOURCE_FOREIGN_H
#define FPSTAT_SOURCE_FOREIGN_H

#include "base/types.h"

/* Fails, and names the command that converts the file, if @head is that of one. */
int refuse_foreign(const char *name, const char *head, size_t size);

#endif
