// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/flame/page/catalogue.h"

#include "view/flame/draw.h"

u32 catalogue_number(struct catalogue *catalogue, struct subject subject)
{
	const uintptr_t key[] = { subject.group, (uintptr_t)subject_identity(&subject) };
	bool added;
	void *value = table_intern(&catalogue->numbers, key, sizeof(key), 0, &added);

	if (added)
		*vector_add(&catalogue->list) = subject;
	return table_item_of(value)->index;
}

struct json_object *catalogue_describe(const struct catalogue *catalogue, size_t number,
				       const char *only)
{
	const struct subject *subject = &catalogue->list.items[number];
	struct json_object *frame = json_object_new_object();
	const struct function *function = subject->function;
	char *brief __free = subject_brief(subject);

	json_add_string(frame, "name", brief);
	json_add_count(frame, "shade", shade_of(subject));
	json_add_count(frame, "colour", colour_of(subject));
	if (strcmp(brief, subject->name))
		json_add_string(frame, "fullName", subject->name);
	if (!function)
		json_add_string(frame, "group", group_name(subject->group));
	else if (*function->label)
		json_add_string(frame, "module", function->label);
	if (function && (function->role == ROLE_EXCEPTION || function->role == ROLE_SIGNAL))
		json_add_bool(frame, "isBoundary", true);
	if (only && !subject_matches(subject, only))
		json_add_bool(frame, "isUnjudged", true);
	return frame;
}

void catalogue_clear(struct catalogue *catalogue)
{
	free(catalogue->list.items);
	table_clear(&catalogue->numbers);
}
