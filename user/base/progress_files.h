/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The line of base/progress.h, for files that are being read. */
#ifndef FPSTAT_BASE_PROGRESS_FILES_H
#define FPSTAT_BASE_PROGRESS_FILES_H

#include "base/types.h"

/* For a file of which @done bytes have been read. @size is 0 if it is unknown. */
void progress_read(const char *name, u64 done, u64 size);
/* The next file is at @index among @count that are one job, called @name. A @count of 0 ends that. */
void progress_next_file(const char *name, size_t index, size_t count);

#endif
