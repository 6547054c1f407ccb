// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of C++ and Rust functions, honest and hostile. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/memory.h"
#include "event/demangle.h"

static char name[MANGLED_MAX_BYTES];

static void append(const char *text, int times)
{
	while (times--)
		snprintf(name + strlen(name), sizeof(name) - strlen(name), "%s", text);
}

/* Types that each hold the one before twice. @first is the number of a pair's name. */
static void append_doublings(int first, int count)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	for (int i = first + 1; i <= first + count; i++) {
		char high = digits[i / 36], low = digits[i % 36];
		char *type __free = xasprintf("S%d_IS%c%c_S%c%c_E", first, high, low, high, low);

		append(type, 1);
	}
}

static void assert_demangled(const char *mangled, const char *expected)
{
	char *demangled __free = demangle(mangled);

	assert_string_equal(demangled ?: "(mangled)", expected);
}

static void each_scheme_is_demangled(void **state)
{
	assert_demangled("_ZNSt6vectorIiSaIiEE9push_backERKi",
			 "std::vector<int, std::allocator<int> >::push_back");
	assert_demangled("_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
			 "core::ptr::drop_in_place");
	assert_demangled("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example");
	assert_demangled("_Znwm@plt", "operator new@plt");
	assert_demangled("_Zero", "(mangled)");
	assert_demangled("main", "(mangled)");
}

static void a_name_that_stands_for_terabytes_is_cut(void **state)
{
	char *demangled __free = NULL;

	strcpy(name, "_Z1fI1PIiiE");
	append_doublings(0, 60);
	append("Evv@plt", 1);
	demangled = demangle(name);
	assert_non_null(demangled);
	assert_int_equal(strlen(demangled), NAME_MAX_BYTES);
	assert_memory_equal(demangled, "f<P<int, int>, P<P<int, int>, P<int, int> >", 43);
}

static void a_name_that_takes_years_in_silence_stays_mangled(void **state)
{
	/* libiberty searches all of the type after Dp for a pack, before it prints any of it. */
	strcpy(name, "_Z1fIDpFv1PIiiE");
	append_doublings(0, 60);
	append("EEvv", 1);
	assert_demangled(name, "(mangled)");
	/* It counts through these lifetimes in a part that it does not print. */
	assert_demangled("_RNvC1a1fINvC1a1gFGzzzzzzzzzz_EuE", "(mangled)");
	assert_demangled("_Z4nextv", "next");
}

static void a_name_does_not_overflow_the_stack(void **state)
{
	char *deepest __free = NULL;

	strcpy(name, "_Z1fI");
	append("RT_1aIiE", 500);
	append("Evv", 1);
	assert_demangled(name, "(mangled)");
	strcpy(name, "_Z1fI");
	append("P", 4000);
	append("iEvv", 1);
	deepest = demangle(name);
	assert_in_range(strlen(deepest ?: ""), 0, NAME_MAX_BYTES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_scheme_is_demangled),
		cmocka_unit_test(a_name_that_stands_for_terabytes_is_cut),
		cmocka_unit_test(a_name_that_takes_years_in_silence_stays_mangled),
		cmocka_unit_test(a_name_does_not_overflow_the_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
