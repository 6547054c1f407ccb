// SPDX-License-Identifier: GPL-2.0-or-later
/* A map that is read as it grows must give the names of one that is read at once. */
#include <fcntl.h>
#include <unistd.h>

#include "symbols/perf_map.h"
#include "symbols/untrusted.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

DEFINE_SCOPED(struct perf_map *, perf_map_destroy)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct perf_map_owner owner = { OWN_ROOT, getpid(), geteuid(), 0 };
	struct perf_map *growing __scoped(perf_map_destroy) = perf_map_create(&owner);
	struct perf_map *whole __scoped(perf_map_destroy) = perf_map_create(&owner);
	char *path __free = xasprintf("/tmp/perf-%d.map", owner.pid);
	int fd __closed = -1;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	for (size_t at = 0, piece; at < size; at += piece) {
		piece = min(size - at, size / 4 + 1);
		if (write(fd, data + at, piece) != (ssize_t)piece)
			abort();
		perf_map_refresh(growing);
	}
	perf_map_refresh(whole);
	unlink(path);
	for (u64 address = 0; address < 0x400; address += 15) {
		const struct symbol *symbol = perf_map_find(whole, address);

		if (symbol != perf_map_find(growing, address) ||
		    (symbol && address - symbol->start >= symbol->size))
			abort();
	}
	return 0;
}
