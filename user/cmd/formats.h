/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the formats of files apart by their content. */
#ifndef FPSTAT_CMD_FORMATS_H
#define FPSTAT_CMD_FORMATS_H

#include "source/source.h"

/* Opens a file or folder of any format. "-" is standard input. */
struct source *source_open_file(const char *path, const struct file_options *options);

#endif
