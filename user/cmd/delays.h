/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "why" and "locks" share: they read delays, live or from any number of files. */
#ifndef FPSTAT_CMD_DELAYS_H
#define FPSTAT_CMD_DELAYS_H

#include "base/output.h"
#include "cmd/arguments.h"
#include "profile/coverage.h"

/* The sampling flags that delays_read() refuses. */
#define DELAYS_UNLISTED FLAG_NAMES("off-cpu", "min-wait", "binder")

/* Delivers them all to @sink, which fills @coverage. Returns the output at @path, or NULL. */
struct output *delays_read(struct arguments *arguments, const char *path, struct coverage *coverage,
			   struct sink *sink);

#endif
