// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/choice.h"

#include "base/append.h"
#include "base/error.h"
#include "base/text.h"

#define MAX_EVENTS_NAMED 8

void choice_deinit(struct choice *choice)
{
	free(choice->left_out.items);
	free(choice->chosen);
}

/* "cycles" names "cycles:u" and "armv8_pmuv3/cycles/" too, and "io" names the map "@io". */
static bool is_wanted(const struct choice *choice, const char *event)
{
	const char *at = choice->wanted ? strstr(event, choice->wanted) : NULL;

	if (!at)
		return !choice->wanted;
	return (at == event || strchr(":/@", at[-1])) && strchr(":/,", at[strlen(choice->wanted)]);
}

/* Each kind of core counts on its own: "armv8_cortex_a55/cycles/" and "armv8_cortex_a76/cycles/". */
static const char *without_pmu(const char *event)
{
	static const char *const cores[] = { "armv", "apple_", "cpu_" };
	const char *slash = strchr(event, '/');

	/* What stands before the slash may also be an event, as in "cycles/period=1000/". */
	for (size_t i = 0; slash && i < ARRAY_SIZE(cores); i++)
		if (text_starts_with(event, cores[i]))
			return slash;
	return event;
}

static void leave_out(struct choice *choice, const char *event, u64 samples)
{
	vector_for_each(known, &choice->left_out) {
		if (!strcmp(known->event, event) ||
		    known == &choice->left_out.items[MAX_EVENTS_NAMED]) {
			known->samples += samples;
			return;
		}
	}
	if (choice->left_out.count == MAX_EVENTS_NAMED)
		event = "other events";
	*vector_add(&choice->left_out) = (struct left_out){ text_intern(event), samples };
}

bool choice_takes(struct choice *choice, const char *event, u64 samples)
{
	if (is_wanted(choice, event)) {
		if (!choice->chosen)
			choice->chosen = xstrdup(event);
		if (!strcmp(event, choice->chosen) ||
		    !strcmp(without_pmu(event), without_pmu(choice->chosen)))
			return true;
	}
	leave_out(choice, event, samples);
	return false;
}

int choice_report(const struct choice *choice, const char *file)
{
	char *list __free = NULL;

	vector_for_each(other, &choice->left_out)
		append(&list, "%s%" PRIu64 " of '%s'", list ? ", " : "", other->samples,
		       other->event);
	if (list && !choice->chosen)
		return fail("%s has no samples of '%s', but %s; name one of those with --event",
			    file, choice->wanted, list);
	if (list)
		notice("%s: read the samples of '%s', and left out %s; choose with --event", file,
		       choice->chosen, list);
	return 0;
}
