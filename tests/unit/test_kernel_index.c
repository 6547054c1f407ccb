// SPDX-License-Identifier: GPL-2.0-or-later
/* The index gives what kallsyms would, or is refused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <stdio.h>

#include "listings.h"
#include "stack_model.h"
#include "symbols/kernel_index.h"

#define KERNEL_BASE 0xffffc12340010000
#define DRIVER_BASE 0xffffc122f0000000
#define ELSEWHERE 0x7000000

static struct loaded_image images[3];
static struct kernel_layout layout;
static struct kallsyms *kallsyms;
static int fd;

/* With aliases, namesakes, clones, data and holes. */
static void list_image(FILE *out, u64 address, const char *suffix, int count, __u64 *seed)
{
	for (int i = 0; i < count; i++) {
		u64 dice = model_random(seed);

		fprintf(out, "%" PRIx64 " %c f%0*u%s%s\n", address, "ttTTTWd"[dice % 7],
			(int)(dice >> 8 & 63), (u32)(dice >> 16 & 7),
			dice >> 24 & 3 ? "" : ".isra.0", suffix);
		address += (dice >> 32 & 15) * 4 + (dice >> 40 & 127 ? 0 : 0x2000);
	}
}

static struct kallsyms *make_up(int count, u64 shift)
{
	char *text __free = NULL;
	__u64 seed = 1;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "%" PRIx64 " T _stext\n", (u64)KERNEL_BASE + shift);
	list_image(out, KERNEL_BASE + shift, "", count, &seed);
	list_image(out, DRIVER_BASE + shift + 8, "\t[driver]", count / 4, &seed);
	fclose(out);
	images[0] = (struct loaded_image){ KERNEL_IMAGE, KERNEL_BASE + shift };
	images[1] = (struct loaded_image){ "no_code", DRIVER_BASE + shift - 0x1000 };
	images[2] = (struct loaded_image){ "driver", DRIVER_BASE + shift };
	layout = (struct kernel_layout){ "this boot", { images, ARRAY_SIZE(images), 0 } };
	return read_listing(text);
}

static void write_index(int count)
{
	kallsyms = make_up(count, 0);
	fd = memfd_create("index", 0);
	assert_true(kernel_index_write(fd, kallsyms, &layout));
}

static int tear_down(void **state)
{
	kallsyms_destroy(kallsyms);
	return close(fd);
}

static bool is_accepted(void)
{
	struct kernel_index *index __scoped(kernel_index_destroy) =
		kernel_index_create(fd, &layout);

	return index;
}

/* Symbols are interned, so the same pointer is the same name, image, bounds and twin. */
static void expect_same_as_kallsyms(void)
{
	struct kernel_index *index __scoped(kernel_index_destroy) =
		kernel_index_create(fd, &layout);
	size_t named = 0, twins = 0, holes = 0;

	assert_non_null(index);
	vector_for_each(image, &layout.images) {
		for (u64 address = image->base - 64; address < image->base + 0x50000;
		     address += 4) {
			const struct symbol *symbol = kallsyms_find(kallsyms, address);

			assert_ptr_equal(kernel_index_find(index, address), symbol);
			named += symbol != NULL;
			twins += symbol && symbol->twin;
			holes += !symbol;
		}
	}
	assert_true(named > 10000 && twins > 1000 && holes > 1000);
}

static void every_address_has_the_symbol_that_kallsyms_gives_it(void **state)
{
	write_index(3000);
	expect_same_as_kallsyms();
}

static void the_file_does_not_depend_on_where_the_images_lie(void **state)
{
	int other __closed = memfd_create("index", 0);
	static char bytes[2][1 << 18];
	ssize_t size;

	write_index(3000);
	kallsyms_destroy(kallsyms);
	kallsyms = make_up(3000, ELSEWHERE);
	expect_same_as_kallsyms();

	assert_true(kernel_index_write(other, kallsyms, &layout));
	size = pread(fd, bytes[0], sizeof(bytes[0]), 0);
	assert_in_range(size, 1000, sizeof(bytes[0]) - 1);
	assert_int_equal(pread(other, bytes[1], sizeof(bytes[1]), 0), size);
	assert_memory_equal(bytes[0], bytes[1], size);
}

static void another_identity_is_refused(void **state)
{
	write_index(20);
	assert_true(is_accepted());
	layout.identity = "that boot";
	assert_false(is_accepted());
	layout.identity = "this boot, and a module";
	assert_false(is_accepted());
}

static void any_changed_or_missing_byte_is_noticed(void **state)
{
	off_t size;

	write_index(20);
	size = lseek(fd, 0, SEEK_END);
	for (off_t at = 0; at < size; at++) {
		u8 byte;

		assert_int_equal(pread(fd, &byte, 1, at), 1);
		assert_int_equal(pwrite(fd, &(u8){ byte ^ 1 }, 1, at), 1);
		assert_false(is_accepted());
		assert_int_equal(pwrite(fd, &byte, 1, at), 1);
	}
	assert_true(is_accepted());
	while (size--) {
		assert_int_equal(ftruncate(fd, size), 0);
		assert_false(is_accepted());
	}
}

static void a_forgotten_image_and_an_emptied_file_name_nothing(void **state)
{
	struct kernel_index *index __scoped(kernel_index_destroy) = NULL;
	u64 in_driver = DRIVER_BASE;

	write_index(3000);
	index = kernel_index_create(fd, &layout);
	while (!kernel_index_find(index, in_driver))
		in_driver += 4;
	kernel_index_forget_image(index, "driver");
	assert_null(kernel_index_find(index, in_driver));
	assert_non_null(kernel_index_find(index, KERNEL_BASE));

	assert_int_equal(ftruncate(fd, 0), 0);
	for (u64 address = KERNEL_BASE + 0x3000; address < KERNEL_BASE + 0x4000; address += 4)
		assert_null(kernel_index_find(index, address));
}

static void what_cannot_be_stored_is_not_written(void **state)
{
	int full __closed = open("/dev/full", O_WRONLY);

	write_index(20);
	assert_false(kernel_index_write(full, kallsyms, &layout));
	images[2].base += 0x1000;
	assert_false(kernel_index_write(fd, kallsyms, &layout));
}

#define test(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(every_address_has_the_symbol_that_kallsyms_gives_it),
		test(the_file_does_not_depend_on_where_the_images_lie),
		test(another_identity_is_refused),
		test(any_changed_or_missing_byte_is_noticed),
		test(a_forgotten_image_and_an_emptied_file_name_nothing),
		test(what_cannot_be_stored_is_not_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
