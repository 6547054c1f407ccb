// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/elf.h"
#include "symbols/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("kallsyms", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);
	struct kallsyms *kallsyms __scoped(kallsyms_destroy) = NULL;

	if (write(fd, data, size) == (ssize_t)size)
		kallsyms = kallsyms_read(path);
	close(fd);
	build_id_find(data, size, NULL);
	for (u64 address = 0; kallsyms && address < 0x4000; address += 0x1fc) {
		const struct symbol *symbol = kallsyms_find(kallsyms, address);

		if (symbol && address - symbol->start >= symbol->size)
			abort();
	}
	return 0;
}
