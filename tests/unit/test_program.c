// SPDX-License-Identifier: GPL-2.0-or-later
/* What a program holds, and a file that shrinks. Names are in tests/host/test_names.py. */
#include <dirent.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cmocka.h>

#include "symbols/program.h"
#include "symbols/untrusted.h"

#define LIBRARY "tests/fuzz/corpus/program/library"
#define LIBC "/usr/aarch64-linux-gnu/lib/libc.so.6"
#define A64_NOP 0xd503201f
#define A64_RET 0xd65f03c0

/* ASan's, for which GCC has no header. */
size_t __sanitizer_get_current_allocated_bytes(void);

DEFINE_SCOPED(struct program *, program_destroy)

static int copy_of_library(void)
{
	int from __closed = open(LIBRARY, O_RDONLY), to = memfd_create("library", 0);

	assert_true(sendfile(to, from, NULL, 1 << 20) > 0);
	return to;
}

static u64 start_of(struct program *program, const char *name)
{
	for (u64 address = 0; address < 0x2000; address += 4)
		if (!strcmp(program_symbol(program, address)->name, name))
			return address;
	return 0;
}

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void names_and_cfi_outlast_the_bytes_of_the_file(void **state)
{
	int fd = copy_of_library();
	struct program *program __scoped(program_destroy) = program_create(fd, "[vdso]", OWN_ROOT);
	u64 label = start_of(program, "framed_label");
	Dwarf_Frame *frame __free = NULL;
	u32 code[2];

	assert_string_equal(program_symbol(program, label)->image->name, "[vdso]");
	assert_int_equal(program_code(program, label, code, 2), 2);
	assert_int_equal(code[0], A64_NOP);
	assert_int_equal(code[1], A64_RET);
	assert_int_equal(program_code(program, 1 << 30, code, 2), 0);

	assert_int_equal(ftruncate(fd, 0), 0);
	assert_int_equal(program_code(program, label, code, 2), 0);
	assert_string_equal(program_symbol(program, label + 4)->name, "framed_label");
	assert_int_equal(dwarf_cfi_addrframe(program_cfi(program), label, &frame), 0);
}

static void a_file_may_end_anywhere(void **state)
{
	int fd __closed = copy_of_library(), before = count_descriptors();

	for (off_t size = lseek(fd, 0, SEEK_END); size >= 0; size -= 23) {
		struct program *program __scoped(program_destroy) = NULL;

		assert_int_equal(ftruncate(fd, size), 0);
		program = program_create(dup(fd), "/library", OWN_ROOT);
		assert_true(size < 1024 || program_symbol(program, 0x600));
	}
	assert_int_equal(count_descriptors(), before);
}

static void a_fifo_is_no_program(void **state)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_null(program_create(ends[0], "/fifo", OWN_ROOT));
	close(ends[1]);
}

static void the_c_library_takes_one_descriptor_and_half_a_mebibyte(void **state)
{
	int descriptors = count_descriptors();
	size_t bytes = __sanitizer_get_current_allocated_bytes();
	struct program *program __scoped(program_destroy) =
		program_create(open(LIBC, O_RDONLY), LIBC, OWN_ROOT);

	assert_non_null(program);
	assert_int_equal(count_descriptors(), descriptors + 1);
	assert_in_range(__sanitizer_get_current_allocated_bytes() - bytes, 0, 512 << 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_and_cfi_outlast_the_bytes_of_the_file),
		cmocka_unit_test(a_file_may_end_anywhere),
		cmocka_unit_test(a_fifo_is_no_program),
		cmocka_unit_test(the_c_library_takes_one_descriptor_and_half_a_mebibyte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
