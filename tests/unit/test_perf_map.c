// SPDX-License-Identifier: GPL-2.0-or-later
/* The names in a perf-PID.map, as it grows and changes, and the files that are not believed. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/memory.h"
#include "symbols/perf_map.h"

/* The tests run in the process's root. */
#define MAP "tmp/perf-7.map"
#define OTHER "tmp/other"

static char root[32];
static struct perf_map *map;

static void believe(uid_t uid, u64 since_unix_ns)
{
	struct perf_map_owner owner = { open(".", O_PATH), 7, uid, since_unix_ns };

	if (map)
		perf_map_destroy(map);
	map = perf_map_create(&owner);
}

static int set_up(void **state)
{
	strcpy(root, "/tmp/perf-map-XXXXXX");
	if (!mkdtemp(root) || chdir(root) || mkdir("tmp", 0700))
		return -1;
	believe(geteuid(), 0);
	return 0;
}

static int tear_down(void **state)
{
	perf_map_destroy(take(map));
	unlink(MAP);
	unlink(OTHER);
	return rmdir("tmp") || rmdir(root);
}

static void put(const char *path, const char *mode, const char *text)
{
	FILE *file = fopen(path, mode);

	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static bool append(const char *text)
{
	put(MAP, "a", text);
	return perf_map_refresh(map);
}

static const char *name_at(u64 address)
{
	const struct symbol *symbol = perf_map_find(map, address);

	return symbol ? symbol->name : "-";
}

#define assert_name(address, name) assert_string_equal(name_at(address), name)

static void lines_are_read_as_runtimes_write_them(void **state)
{
	const struct symbol *symbol;

	assert_true(append("ffff1000 b py::main:/my app.py\n"
			   "0x2000 0x10 void A.b(int) \r\n"
			   "3A00\t10  tabs\n"
			   "\n# note\n4000 10\n5000 0 empty\n6000 10x odd\n-1 1 negative\n"
			   "ffffffffffffffff 2 wraps\n7000 100000000 huge\n"
			   "8000 10 \033[2J\n"));
	symbol = perf_map_find(map, 0xffff100a);
	assert_string_equal(symbol->name, "py::main:/my app.py");
	assert_string_equal(symbol->image->name, JIT_IMAGE);
	assert_int_equal(symbol->start, 0xffff1000);
	assert_int_equal(symbol->size, 0xb);
	assert_name(0xffff100b, "-");
	assert_name(0x2000, "void A.b(int)");
	assert_name(0x3a0f, "tabs");
	for (u64 address = 0x4000; address <= 0x7000; address += 0x1000)
		assert_name(address, "-");
	assert_name(0, "-");
	assert_name(UINT64_MAX, "-");
	assert_name(0x8000, "?[2J");
}

static void a_line_waits_for_its_end(void **state)
{
	assert_false(perf_map_refresh(map));
	assert_true(append("100 10 first\n200 10 sec"));
	assert_name(0x200, "-");
	assert_false(append("o"));
	assert_true(append("nd\n"));
	assert_name(0x100, "first");
	assert_name(0x200, "second");
	assert_false(perf_map_refresh(map));
}

static void a_later_line_takes_what_it_covers(void **state)
{
	append("100 100 wide\n200 10 small\n210 20 last\n140 10 inner\n");
	assert_name(0x13f, "wide");
	assert_name(0x140, "inner");
	assert_int_equal(perf_map_find(map, 0x150)->start, 0x100);
	append("1f0 30 across\n");
	assert_name(0x1ef, "wide");
	assert_name(0x1f0, "across");
	assert_name(0x200, "across");
	assert_name(0x21f, "across");
	assert_name(0x220, "last");
}

static void a_file_that_is_cut_or_replaced_is_read_anew(void **state)
{
	append("100 10 first\n");
	put(MAP, "w", "200 10 longer than that\n");
	assert_true(perf_map_refresh(map));
	assert_name(0x100, "-");
	assert_name(0x200, "longer than that");
	put(OTHER, "w", "300 10 longer than that\n");
	assert_int_equal(rename(OTHER, MAP), 0);
	assert_true(perf_map_refresh(map));
	assert_name(0x200, "-");
	assert_name(0x300, "longer than that");
	put(MAP, "w", "");
	assert_true(perf_map_refresh(map));
	assert_name(0x300, "-");
}

static void names_outlast_their_file(void **state)
{
	append("100 10 first\n");
	unlink(MAP);
	assert_false(perf_map_refresh(map));
	assert_name(0x100, "first");
}

static void links_and_fifos_are_refused(void **state)
{
	put(OTHER, "w", "100 10 secret\n");
	assert_int_equal(symlink("other", MAP), 0);
	assert_false(perf_map_refresh(map));
	assert_int_equal(unlink(MAP) || mkfifo(MAP, 0600), 0);
	assert_false(perf_map_refresh(map));
	assert_int_equal(unlink(MAP) || link(OTHER, MAP), 0);
	assert_false(perf_map_refresh(map));
	unlink(OTHER);
	assert_true(perf_map_refresh(map));
}

static void only_the_owners_file_is_believed(void **state)
{
	believe(geteuid() + 1, 0);
	assert_false(append("100 10 forged\n"));
	believe(-1, 0);
	chmod(MAP, 0640);
	assert_false(perf_map_refresh(map));
	chmod(MAP, 0644);
	assert_true(perf_map_refresh(map));
}

static void a_stale_file_is_refused(void **state)
{
	const struct timespec long_ago[2] = { { 1000, 0 }, { 1000, 0 } };

	believe(geteuid(), 1001 * NSEC_PER_SEC);
	put(MAP, "w", "100 10 stale\n");
	utimensat(AT_FDCWD, MAP, long_ago, 0);
	assert_false(perf_map_refresh(map));
	assert_true(append("100 10 fresh\n"));
}

static void a_long_line_is_cut(void **state)
{
	/* What is beyond the first 32 KiB would pass for a line. */
	char *line __free = xasprintf("100 10 %0*d200 10 inside\n300 10 next\n", (32 << 10) - 7, 0);

	append(line);
	assert_int_equal(strlen(name_at(0x100)), 1024);
	assert_name(0x200, "-");
	assert_name(0x300, "next");
}

static void a_huge_file_names_nothing(void **state)
{
	append("100 10 first\n");
	assert_int_equal(truncate(MAP, 1LL << 40), 0);
	assert_true(perf_map_refresh(map));
	assert_name(0x100, "-");
}

static void a_full_map_drops_names_rather_than_keep_old_ones(void **state)
{
	FILE *file = fopen(MAP, "w");

	/* Each of the short lines splits the first, whose name then takes room once more. */
	fprintf(file, "0 1000000 %01000d\n", 0);
	for (int i = 1; i <= 40000; i++)
		fprintf(file, "%x 1 short\n", 2 * i);
	fprintf(file, "2 1 %01000d\n", 0);
	fclose(file);
	assert_true(perf_map_refresh(map));
	assert_name(4, "short");
	assert_name(2 * 40000 - 1, "-");
	assert_name(2, "-");
}

#define test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(lines_are_read_as_runtimes_write_them),
		test(a_line_waits_for_its_end),
		test(a_later_line_takes_what_it_covers),
		test(a_file_that_is_cut_or_replaced_is_read_anew),
		test(names_outlast_their_file),
		test(links_and_fifos_are_refused),
		test(only_the_owners_file_is_believed),
		test(a_stale_file_is_refused),
		test(a_long_line_is_cut),
		test(a_huge_file_names_nothing),
		test(a_full_map_drops_names_rather_than_keep_old_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
