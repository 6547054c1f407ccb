/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How subjects and stacks are spelled in every view's JSON. */
#ifndef FPSTAT_VIEW_JSON_H
#define FPSTAT_VIEW_JSON_H

#include "base/json.h"
#include "profile/chain.h"

/*
 * Adds "name"; for a function "module", "user" and "inlined"; for a module "user"; and for a process
 * "pid", "command" and "start_ns".
 */
static inline void json_add_subject(struct json_object *object, const struct subject *subject)
{
	json_add_string(object, "name", subject->member ? subject->member->module : subject->name);
	if (subject->function) {
		json_add_string(object, "module", subject->function->module);
		json_add_bool(object, "user", subject->function->is_user);
		json_add_bool(object, "inlined", subject->function->is_inlined);
	} else if (subject->group == GROUP_MODULE) {
		json_add_bool(object, "user", subject->member && subject->member->is_user);
	}
	if (subject->value && subject->value->command) {
		json_add_count(object, "pid", (u32)subject->value->pid);
		json_add_string(object, "command", subject->value->command);
		json_add_count(object, "start_ns", subject->value->start_ns);
	}
}

/*
 * Adds "frames", innermost first; "user_frames", how many of the last of those are the user's stack;
 * and the name of the stack's group if it has one.
 */
static inline void json_add_stack(struct json_object *object, struct chain chain)
{
	struct json_object *frames = json_add_array(object, "frames");
	struct subject link;
	u32 user_frames = 0;

	while ((link = chain_pop(&chain)).function) {
		json_object_array_add(frames, json_object_new_string(link.name));
		user_frames += user_frames || link.function->is_user;
	}
	json_add_count(object, "user_frames", user_frames);
	if (link.name)
		json_add_string(object, group_name(link.group), link.name);
}

#endif
