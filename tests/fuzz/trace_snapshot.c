// SPDX-License-Identifier: GPL-2.0-or-later
/* Any snapshot. The input is these files, in this order, with SEPARATOR between them. */
#include <string.h>

#include "trace_fuzz.h"

#define SEPARATOR "\n----\n"

static const char *const names[] = { "snapshot.ini", "trace.ini", "cpu_0.ini",
				     "etm_0.ini",    "trace.bin", "puppet" };

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *end = data + size;
	char *paths[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const u8 *cut = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR));

		paths[i] = write_file(names[i], data, (cut ?: end) - data);
		data = cut ? cut + strlen(SEPARATOR) : end;
	}
	read_trace(folder);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		unlink(paths[i]);
		free(paths[i]);
	}
	return 0;
}
