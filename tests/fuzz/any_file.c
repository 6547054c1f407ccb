// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling the formats apart, and from the files that only have a converter. */
#include "format.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	read_as(NULL, data, size);
	return 0;
}
