// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/value.h"

#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

#include "base/text.h"

struct counted {
	struct value value;
	size_t users;
	UT_hash_handle hh;
	char name[];
};

static struct counted *texts;

u64 event_new_id(void)
{
	static u64 last_id;

	return ++last_id;
}

static struct counted *counted_of(const struct value *value)
{
	return container_of(value, struct counted, value);
}

static struct counted *counted_create(size_t name_size)
{
	struct counted *counted = xcalloc(1, sizeof(*counted) + name_size);

	counted->value = (struct value){ .id = event_new_id(), .name = counted->name };
	return counted;
}

const struct value *value_get(const struct value *value)
{
	if (value)
		counted_of(value)->users++;
	return value;
}

void value_put(const struct value *value)
{
	struct counted *counted;

	if (!value || --counted_of(value)->users)
		return;
	counted = counted_of(value);
	HASH_DEL(texts, counted);
	free(counted);
}

static struct counted *find_text(const char *text)
{
	struct counted *found;

	HASH_FIND_STR(texts, text, found);
	return found;
}

static struct counted *add_text(const char *text)
{
	char *clean __free = text_clean(xstrdup(text));
	struct counted *counted = find_text(clean);

	if (counted)
		return counted;
	counted = counted_create(strlen(clean) + 1);
	strcpy(counted->name, clean);
	HASH_ADD_STR(texts, name, counted);
	return counted;
}

const struct value *value_get_text(const char *text)
{
	return *text ? value_get(&(find_text(text) ?: add_text(text))->value) : NULL;
}
