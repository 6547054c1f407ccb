// SPDX-License-Identifier: GPL-2.0-or-later
/* A process chooses the paths in its /proc/PID/maps. */
#include <stdlib.h>
#include <string.h>

#include "source/live/user/procfs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool check_range(void *context, const struct code_range *range)
{
	if (range->start >= range->end || strchr(range->path, '\n'))
		abort();
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *maps = size ? fmemopen((void *)data, size, "r") : NULL;

	if (!maps)
		return 0;
	procfs_parse_code(maps, check_range, NULL);
	fclose(maps);
	return 0;
}
