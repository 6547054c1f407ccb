// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that annotate takes code from. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/code.h"

#define BASE 0xffffd3a456a00000

static void look_up(const struct code *code)
{
	struct symbol symbol = {
		.name = "work",
		.image = image_intern(KERNEL_IMAGE, "0123456789abcdef0123456789abcdef01234567",
				      BASE),
		.start = BASE + 0x40,
		.size = 16,
	};
	struct source_line line;
	struct place place;

	code_check(code, symbol.image);
	if (code_find(code, symbol_intern(&symbol), 4, &place))
		return;
	if (code->lines)
		lines_find(code->lines, place.line_address, &line);
	else if (place.address - BASE + place.size > code->file->size)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("code", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);
	struct code *code __scoped(code_destroy) = NULL;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	code = code_create(path, NULL, 1 << 20);
	if (code)
		look_up(code);
	close(fd);
	return 0;
}
