// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads each input as it is, and again with its checksums mended, so that the decoder sees it. */
#include "format.h"
#include "recording/chunk.h"

static void mend_checksums(u8 *at, size_t left)
{
	struct chunk_header header;

	while (left >= sizeof(header)) {
		size_t size;

		memcpy(&header, at, sizeof(header));
		size = sizeof(header) + min((size_t)le32toh(header.size), left - sizeof(header));
		chunk_seal(at, size, le16toh(header.kind), le32toh(header.sequence));
		at += size;
		left -= size;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 *mended __free = xduplicate(data, size);

	mend_checksums(mended, size);
	read_as(&recording_format, data, size);
	read_as(&recording_format, mended, size);
	assert(!value_count());
	return 0;
}
