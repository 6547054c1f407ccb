// SPDX-License-Identifier: GPL-2.0-or-later
/* Any perf.data. The seeds end with their program, and map it from the file itself. */
#include "trace_fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *path __free = write_file("perf.data", data, size);

	read_trace(path);
	unlink(path);
	return 0;
}
