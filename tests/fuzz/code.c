// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that annotate takes code from, and --inline its debug information. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/code.h"
#include "symbols/inlines.h"

#define BASE 0xffffd3a456a00000
#define BUILD_ID "0123456789abcdef0123456789abcdef01234567"
#define PROGRAM_TEXT 0x1000

static void look_up(const struct code *code)
{
	struct symbol symbol = {
		.name = "work",
		.image = image_intern(KERNEL_IMAGE, BUILD_ID, BASE),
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

static void look_up_inlined(const char *path)
{
	struct inlines *inlines = inlines_create(finder_create(NULL, NULL));
	struct symbol symbol = {
		.name = "work",
		.image = image_of_file(path, BUILD_ID),
		.kind = SYMBOL_USER,
	};

	for (u64 offset = 0; offset < 64; offset += INSTRUCTION_BYTES)
		inlines_find(inlines, symbol_intern(&symbol), PROGRAM_TEXT + offset);
	inlines_destroy(inlines);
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
	look_up_inlined(path);
	close(fd);
	return 0;
}
