// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/flame/page/catalogue.h"

#include "base/json.h"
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

static void describe(struct json_object *frame, const struct subject *subject, const char *only)
{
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
}

void catalogue_print(const struct catalogue *catalogue, FILE *out, const char *only)
{
	putc('[', out);
	vector_for_each(subject, &catalogue->list) {
		struct json_object *frame __scoped(json_object_put) = json_object_new_object();

		describe(frame, subject, only);
		fputs(subject == catalogue->list.items ? "" : ",", out);
		fputs(json_object_to_json_string_ext(frame, JSON_C_TO_STRING_PLAIN), out);
	}
	putc(']', out);
}

void catalogue_clear(struct catalogue *catalogue)
{
	free(catalogue->list.items);
	table_clear(&catalogue->numbers);
}
