// SPDX-License-Identifier: GPL-2.0-or-later
/* What a user or a folder says of time and size: "SINCE\nUNTIL", a size, or a file's name. */
#include <assert.h>

#include "history/folder.h"

#define NOW_NS (UINT64_C(1806199200) * NSEC_PER_SEC)

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text __free = xasprintf("%.*s", (int)size, (const char *)data);
	char *until = text, *since = strsep(&until, "\n");
	struct folder_entry entry;
	struct period period;
	u64 bytes;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	if (!period_parse(*since ? since : NULL, until, NOW_NS, &period)) {
		assert(period.from_ns < period.to_ns);
		free(period_describe(period_earlier(period, NSEC_PER_DAY)));
	}
	if (!parse_size(since, &bytes))
		assert(*format_size(bytes).text && *format_span(bytes).text);
	if (folder_parse_name(since, &entry))
		assert(entry.history && !strchr(since, '/'));
	return 0;
}
