// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/device.h"

#include "base/error.h"

struct source *device_open(const struct device_options *options)
{
	fail("this build cannot sample");
	return NULL;
}

int device_fd(const struct source *source)
{
	return -1;
}

int device_stop(struct source *source)
{
	return 0;
}
