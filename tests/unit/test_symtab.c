// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of an image's functions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "symbols/elf.h"

/* ASan's, for which GCC has no header. */
size_t __sanitizer_get_current_allocated_bytes(void);

static struct symtab symtab;

static void add(const char *name, u64 offset, u32 size, enum rank rank)
{
	symtab_add(&symtab, name,
		   (struct symtab_entry){
			   .offset = offset, .size = size, .rank = rank, .is_label = !size });
}

static int set_up(void **state)
{
	symtab = (struct symtab){ .image = image_intern("lib", "ab", 0), .kind = SYMBOL_USER };
	add("show", 0x300, 0x10, RANK_LOCAL);
	add("retry", 0x120, 0, RANK_LOCAL);
	add("alias", 0x100, 0x40, RANK_WEAK);
	add("work", 0x100, 0x40, RANK_GLOBAL);
	add("show", 0x200, 0x10, RANK_LOCAL);
	add("show", 0x100, 0x40, RANK_LOCAL);
	add("stub", 0x280, 0, RANK_LOCAL);
	return 0;
}

static int tear_down(void **state)
{
	symtab_clear(&symtab);
	return 0;
}

static void one_table_serves_an_image_at_any_base(void **state)
{
	const struct symbol *low = symtab_find(&symtab, 0x10000, 0x10304);
	const struct symbol *high = symtab_find(&symtab, 0xffff0000000, 0xffff0000304);

	assert_int_equal(low->start, 0x10300);
	assert_int_equal(high->start, 0xffff0000300);
	assert_ptr_equal(low->function, high->function);
	assert_string_equal(low->function->name, "show#2");
	assert_string_equal(low->function->module, "lib");
	assert_ptr_equal(symtab_find(&symtab, 0x10000, 0x10300), low);
	assert_null(symtab_find(&symtab, 0x10000, 0x10310));
	assert_null(symtab_find(&symtab, 0x20000, 0x10304));
}

static void expect_bounds(u64 offset, u64 expected_start, u64 expected_end)
{
	u64 start, end;

	symtab_bounds(&symtab, offset, &start, &end);
	assert_int_equal(start, expected_start);
	assert_int_equal(end, expected_end);
}

static void a_label_names_code_only_outside_functions(void **state)
{
	assert_string_equal(symtab_find(&symtab, 0, 0x124)->name, "work");
	assert_string_equal(symtab_find(&symtab, 0, 0x2fc)->name, "stub");
	expect_bounds(0x10, 0, 0x100);
	expect_bounds(0x124, 0x100, 0x140);
	expect_bounds(0x140, 0x140, 0x200);
	expect_bounds(0x284, 0x280, 0x300);
	expect_bounds(0x400, 0x310, UINT64_MAX);
}

static u64 offset_of(const char *name, u16 twin)
{
	const struct symtab_entry *entry =
		symtab_find_name(&symtab, &(struct symbol){ .name = name, .twin = twin });

	return entry ? entry->offset : 0;
}

static void a_name_leads_back_to_the_function_that_was_given_it(void **state)
{
	assert_int_equal(offset_of("show", symtab_find(&symtab, 0, 0x200)->twin), 0x200);
	assert_int_equal(offset_of("show", symtab_find(&symtab, 0, 0x300)->twin), 0x300);
	assert_int_equal(offset_of("show", 2), 0);
	assert_int_equal(offset_of("alias", 0), 0x100);
	assert_int_equal(offset_of("retry", 0), 0x120);
}

static void dropping_frees_the_table_but_not_its_symbols(void **state)
{
	const struct symbol *symbol = symtab_find(&symtab, 0, 0x100);
	size_t before;

	symtab_clear(&symtab);
	assert_null(symtab_find(&symtab, 0, 0x100));
	symtab_clear(&symtab);
	before = __sanitizer_get_current_allocated_bytes();
	set_up(state);
	assert_ptr_equal(symtab_find(&symtab, 0, 0x100), symbol);
	assert_true(__sanitizer_get_current_allocated_bytes() > before);
	symtab_clear(&symtab);
	assert_int_equal(__sanitizer_get_current_allocated_bytes(), before);
	assert_string_equal(symbol->name, "work");
}

static void a_build_id_is_found_among_others(void **state)
{
	static const char notes[] = "\3\0\0\0GNU\0"
				    "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0\1\2\3\4"
				    "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0\5\6\7\10";

	assert_string_equal(build_id_find(notes, sizeof(notes) - 1, NULL), "01020304");
	assert_string_equal(build_id_find(notes, sizeof(notes) - 1, "05060708"), "05060708");
	assert_string_equal(build_id_find(notes, sizeof(notes) - 2, "05060708"), "");
}

#define test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(one_table_serves_an_image_at_any_base),
		test(a_label_names_code_only_outside_functions),
		test(a_name_leads_back_to_the_function_that_was_given_it),
		test(dropping_frees_the_table_but_not_its_symbols),
		test(a_build_id_is_found_among_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
