// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/view_flags.h"

#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "cmd/flags.h"
#include "profile/group.h"
#include "base/append.h"
#include "base/text.h"

const char *flag_group_help(void)
{
	char *list __free = xstrdup(group_name(0));

	for (enum group group = 1; group < GROUP_COUNT; group++)
		append(&list, group + 1 < GROUP_COUNT ? ", %s" : " or %s", group_name(group));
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
