// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/flags.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/append.h"
#include "base/text.h"
#include "profile/group.h"

#define MAX_FLAGS 64
/* getopt_long() returns this plus the flag's index for a long name. */
#define LONG_FLAG 256

#define HELP_INDENT 29
#define MIN_HELP_COLUMNS 30

int flag_bool(void *target, const char *value)
{
	*(bool *)target = true;
	return 0;
}

int flag_string(void *target, const char *value)
{
	*(const char **)target = value;
	return 0;
}

int flag_count(void *target, const char *value)
{
	u64 count;

	if (parse_number(value, 1, UINT32_MAX, &count))
		return -1;
	*(u32 *)target = count;
	return 0;
}

int flag_duration(void *target, const char *value)
{
	if (parse_duration(value, target))
		return -1;
	return *(u64 *)target ? 0 : fail("the duration must be above zero");
}

int flag_choose(const char *value, const char *const *names, size_t count)
{
	char *choices __free = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(value, names[i]))
			return i;
		append(&choices, "%s%s", i ? ", " : "", names[i]);
	}
	return fail("'%s' is not one of %s", value, choices);
}

int flag_refuse(void *target, const char *value)
{
	return fail("%s", (const char *)target);
}

const char *flag_group_help(const char *note)
{
	char *list __free = xasprintf("group by %s", group_name(0));

	for (enum group group = 1; group < GROUP_COUNT; group++)
		append(&list, group + 1 < GROUP_COUNT ? ", %s" : " or %s", group_name(group));
	append(&list, "%s", note);
	return text_intern(list);
}

int flag_group(void *target, const char *value)
{
	const char *names[GROUP_COUNT];
	int group;

	for (group = 0; group < GROUP_COUNT; group++)
		names[group] = group_name(group);
	group = flag_choose(value, names, GROUP_COUNT);

	if (group < 0)
		return -1;
	*(enum group *)target = group;
	return 0;
}

int flag_size(void *target, const char *value)
{
	return parse_size(value, target);
}

int flag_limit(void *target, const char *value)
{
	u64 limit = SIZE_MAX;

	if (strcmp(value, "all") && parse_number(value, 1, UINT32_MAX, &limit))
		return fail("'%s' is neither 'all' nor a whole number above zero", value);
	*(size_t *)target = limit;
	return 0;
}

int flag_percent(void *target, const char *value)
{
	char *end;
	double share = strtod(value, &end);

	if (end == value || (*end && strcmp(end, "%")) || !(share >= 0 && share <= 100))
		return fail("'%s' is not a percentage from 0 to 100, such as 0.5", value);
	*(double *)target = share;
	return 0;
}

struct parser {
	const struct flag *flags[MAX_FLAGS];
	struct option options[MAX_FLAGS + 1];
	char letters[1 + 2 * MAX_FLAGS + 1];
	int count;
};

static void parser_add(struct parser *parser, const struct flag *flag)
{
	char *end = strchr(parser->letters, '\0');

	if (parser->count == MAX_FLAGS)
		abort();
	parser->options[parser->count] = (struct option){
		.name = flag->name,
		.has_arg = flag->value_name ? required_argument : no_argument,
		.val = LONG_FLAG + parser->count,
	};
	parser->flags[parser->count++] = flag;
	if (flag->letter)
		*end++ = flag->letter;
	if (flag->letter && flag->value_name)
		*end = ':';
}

static const struct flag *parser_find(const struct parser *parser, int found)
{
	for (int i = 0; found && i < parser->count; i++)
		if (found == LONG_FLAG + i || found == parser->flags[i]->letter)
			return parser->flags[i];
	return NULL;
}

static int fail_unparsed(const struct parser *parser, const char *word)
{
	const struct flag *flag = parser_find(parser, optopt);

	if (flag)
		return fail("--%s takes %s", flag->name, flag->value_name ?: "no value");
	if (optopt)
		return fail("there is no option -%c", optopt);
	return fail("there is no option %s", word);
}

int flags_parse(const struct flag_group *groups, size_t nr_groups, int argc, char **argv)
{
	struct parser parser = { .letters = ":" };
	int found;

	for (size_t i = 0; i < nr_groups; i++)
		for (const struct flag *flag = groups[i].flags; flag && flag->name; flag++)
			parser_add(&parser, flag);

	optind = 0;
	while ((found = getopt_long(argc, argv, parser.letters, parser.options, NULL)) != -1) {
		const struct flag *flag = parser_find(&parser, found);

		if (!flag)
			return fail_unparsed(&parser, argv[optind - 1]);
		if (!flag->set(flag->target, optarg))
			continue;
		if (found < LONG_FLAG)
			return fail_within("-%c (--%s)", flag->letter, flag->name);
		return fail_within("--%s", flag->name);
	}
	return optind;
}

static bool is_listed(const struct flag *flag, const char *const *unlisted)
{
	for (; unlisted && *unlisted; unlisted++)
		if (!strcmp(flag->name, *unlisted))
			return false;
	return flag->help;
}

/* Only a terminal gets wrapped lines. The completion and the man page read a line for each flag. */
static size_t help_columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || size.ws_col < HELP_INDENT + MIN_HELP_COLUMNS)
		return SIZE_MAX;
	return size.ws_col - HELP_INDENT;
}

static void print_flag(const struct flag *flag, size_t columns)
{
	char *usage __free = xasprintf("--%s %s", flag->name, flag->value_name ?: "");
	const char *help = flag->help, *space;

	if (flag->letter)
		printf("  -%c, %-22s ", flag->letter, usage);
	else
		printf("      %-22s ", usage);
	while (strlen(help) > columns && (space = memrchr(help, ' ', columns + 1))) {
		printf("%.*s\n%*s", (int)(space - help), help, HELP_INDENT, "");
		help = space + 1;
	}
	puts(help);
}

void flags_print_help(const struct flag_group *groups, size_t nr_groups,
		      const char *const *unlisted)
{
	size_t columns = help_columns();

	for (size_t i = 0; i < nr_groups; i++) {
		if (groups[i].title && groups[i].flags)
			printf("\n%s:\n", groups[i].title);
		for (const struct flag *flag = groups[i].flags; flag && flag->name; flag++)
			if (is_listed(flag, unlisted))
				print_flag(flag, columns);
	}
}
