/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short spellings for building json-c objects. Strings must be clean. */
#ifndef FPSTAT_BASE_JSON_H
#define FPSTAT_BASE_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/memory.h"

DEFINE_SCOPED(struct json_object *, json_object_put)

/* NULL gives null. */
static inline void json_add_string(struct json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, value ? json_object_new_string(value) : NULL);
}

static inline void json_add_count(struct json_object *object, const char *key, u64 value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

/* A negative @value gives null. */
static inline void json_add_if_known(struct json_object *object, const char *key, s64 value)
{
	json_object_object_add(object, key, value < 0 ? NULL : json_object_new_int64(value));
}

static inline void json_add_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

/* With four decimals. @value must be finite. */
static inline struct json_object *json_new_real(double value)
{
	char *text __free = xasprintf("%.4f", value);

	return json_object_new_double_s(value, text);
}

static inline void json_add_real(struct json_object *object, const char *key, double value)
{
	json_object_object_add(object, key, json_new_real(value));
}

/* These three return the new, empty child. */
static inline struct json_object *json_add_object(struct json_object *object, const char *key)
{
	struct json_object *child = json_object_new_object();

	json_object_object_add(object, key, child);
	return child;
}

static inline struct json_object *json_add_array(struct json_object *object, const char *key)
{
	struct json_object *child = json_object_new_array();

	json_object_object_add(object, key, child);
	return child;
}

static inline struct json_object *json_append_object(struct json_object *array)
{
	struct json_object *child = json_object_new_object();

	json_object_array_add(array, child);
	return child;
}

static inline void json_print(FILE *out, struct json_object *object)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s\n", json_object_to_json_string_ext(object, style));
}

#endif
