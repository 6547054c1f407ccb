/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How subjects and stacks are spelled in every view's JSON. */
#ifndef FPSTAT_VIEW_JSON_H
#define FPSTAT_VIEW_JSON_H

#include "base/json.h"
#include "profile/tree.h"

/* Adds "name", and for a function "module". */
static inline void json_add_subject(struct json_object *object, const struct subject *subject)
{
	json_add_string(object, "name", subject->name);
	if (subject->function)
		json_add_string(object, "module", subject->function->module);
}

/* Adds "frames", innermost first, and the name of the stack's group if it has one. */
static inline void json_add_stack(struct json_object *object, const struct tree_node *end)
{
	struct json_object *frames = json_add_array(object, "frames");

	for (; end->subject.function; end = end->parent)
		json_object_array_add(frames, json_object_new_string(end->subject.name));
	if (end->parent)
		json_add_string(object, group_name(end->subject.group), end->subject.name);
}

#endif
