/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a stream's reader about modules that come and go. By the time it could read kallsyms, their
 * init code, or all of them, might be gone.
 */
#ifndef FPSAMPLE_MODULES_H
#define FPSAMPLE_MODULES_H

#include <linux/mutex.h>
#include <linux/notifier.h>

#include "buffer.h"

struct fpsample_module_watch {
	struct notifier_block notifier;
	struct mutex lock; /* modules load in parallel, and the ring has one writer */
	struct fpsample_channel *channel;
};

int fpsample_module_watch_init(struct fpsample_module_watch *watch,
			       struct fpsample_channel *channel);
void fpsample_module_watch_deinit(struct fpsample_module_watch *watch);

#endif
