// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever a file or a variable holds, each header that comes of it is one line. */
#include <assert.h>
#include <sys/mman.h>

#include "base/descriptor.h"
#include "push/headers.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct headers headers __cleanup(headers_clear) = {};
	char *list __free = xasprintf("%.*s", (int)size, (const char *)data);
	int fd __closed = memfd_create("headers", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);

	if (!write_whole(fd, data, size))
		headers_read_file(&headers, path);
	headers_read_list(&headers, list);
	vector_for_each(line, &headers.lines)
		assert(!strpbrk(*line, "\r\n") && strstr(*line, ": ") > *line);
	return 0;
}
