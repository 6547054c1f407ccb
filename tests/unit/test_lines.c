// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug information may name any file as its source, and must not reveal one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/lines.h"

#include <cmocka.h>

/* Not in $TMPDIR, which may be closed to others. */
static char folder[] = "/tmp/fpstat-lines-XXXXXX";
static char *source, *shortcut;

static int make_files(void **state)
{
	FILE *out;

	source = xasprintf("%s/a.c", mkdtemp(folder));
	shortcut = xasprintf("%s.c", folder);
	out = fopen(source, "w");
	fputs("first\n\t second\r\n", out);
	return fclose(out) || symlink(source, shortcut);
}

static int remove_files(void **state)
{
	return unlink(source) || unlink(shortcut) || rmdir(folder);
}

static bool is_shown(const char *path, uid_t code_owner, uid_t debug_owner)
{
	struct lines *lines __scoped(lines_destroy) = xcalloc(1, sizeof(*lines));
	struct dwarf_file file = { .owner = debug_owner };
	struct source_line line = { .file = path, .number = 2 };
	const char *text;

	*lines = (struct lines){ .owner = code_owner, .file = &file };
	text = lines_text(lines, &line);
	lines->file = NULL;
	return !strcmp(text, "second");
}

static void source_is_shown_only_if_the_owners_could_read_it(void **state)
{
	static const struct {
		mode_t folder, file;
		bool is_public;
	} cases[] = {
		{ 0755, 0644, true },  { 0711, 0444, true },  { 0755, 0640, false },
		{ 0755, 0604, false }, { 0750, 0644, false },
	};
	uid_t us = geteuid(), stranger = us + 1;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(chmod(folder, cases[i].folder), 0);
		assert_int_equal(chmod(source, cases[i].file), 0);
		assert_true(is_shown(source, us, us));
		assert_int_equal(is_shown(source, stranger, us), cases[i].is_public);
		assert_int_equal(is_shown(source, us, stranger), cases[i].is_public);
		assert_int_equal(is_shown(shortcut, stranger, stranger), cases[i].is_public);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(source_is_shown_only_if_the_owners_could_read_it),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
