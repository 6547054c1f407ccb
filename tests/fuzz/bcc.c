// SPDX-License-Identifier: GPL-2.0-or-later
#include "format.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	read_as(&bcc_format, data, size);
	return 0;
}
