// SPDX-License-Identifier: GPL-2.0-or-later
/* Values live as long as their users, and no chain of creators grows or closes on itself. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "event/label.h"

#include <cmocka.h>

static void equal_texts_are_one_value_until_the_last_user_goes(void **state)
{
	const struct value *raw = value_get_text("a\033b"), *clean = value_get_text("a?b");

	assert_ptr_equal(raw, clean);
	value_put(raw);
	assert_string_equal(clean->name, "a?b");
	value_put(clean);
	assert_int_equal(value_count(), 0);
}

static void a_reused_pid_gets_a_name_of_its_own(void **state)
{
	const struct value *first = value_get_process(7, 100), *second = value_get_process(7, 200);
	const struct value *third;

	value_set_command(first, "sh");
	value_set_command(second, "sh");
	assert_string_equal(first->name, "7 sh");
	assert_string_equal(second->name, "7#2 sh");
	value_put(first);
	third = value_get_process(7, 300);
	assert_string_equal(third->name, "7#3 ");
	value_put(third);
	value_put(second);
	assert_int_equal(value_count(), 0);
}

static void an_endless_line_of_descent_keeps_its_first_and_no_more(void **state)
{
	const struct value *last = value_get_process(1, 1);

	for (s32 pid = 2; pid < 10000; pid++) {
		const struct value *next = value_get_process(pid, 1);

		value_set_creator(next, last);
		value_put(last);
		last = next;
	}
	assert_int_equal(value_count(), VALUE_MAX_CREATORS + 1);
	assert_true(value_descends_from(last, 1));
	assert_false(value_descends_from(last, 10000));
	value_put(last);
	assert_int_equal(value_count(), 0);
}

static void nobody_is_its_own_creator(void **state)
{
	const struct value *a = value_get_process(1, 1), *b = value_get_process(2, 1);

	value_set_creator(b, a);
	value_set_creator(a, b);
	value_set_creator(a, a);
	assert_null(a->creator);
	value_put(a);
	value_put(b);
	assert_int_equal(value_count(), 0);
}

static void cgroups_are_shortened(void **state)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/web/a", "/web/a" },
		{ "/system.slice", "/system.slice" },
		{ "/system.slice/system-getty.slice/getty@tty1.service", "getty@tty1.service" },
		{ "/user.slice/user-1000.slice/user@1000.service/app.slice/a\\x2db.scope",
		  "user@1000.service/a-b.scope" },
		{ "/docker/00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff",
		  "/docker/001122334455" },
		{ "/a/b.slice/c", "/a/c" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct value *path __scoped(value_put) = value_get_text(cases[i][0]);
		char *brief __free = label_brief(LABEL_CGROUP, path);

		assert_string_equal(brief, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_texts_are_one_value_until_the_last_user_goes),
		cmocka_unit_test(a_reused_pid_gets_a_name_of_its_own),
		cmocka_unit_test(an_endless_line_of_descent_keeps_its_first_and_no_more),
		cmocka_unit_test(nobody_is_its_own_creator),
		cmocka_unit_test(cgroups_are_shortened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
