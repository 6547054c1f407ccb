// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/value.h"

#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

#include "base/text.h"

#define MAX_PREFIX sizeof("-2147483648#4294967295 ")

struct process_key {
	u64 start_ns;
	s64 pid;
};

struct counted {
	struct value value;
	size_t users;
	UT_hash_handle hh; /* in @texts or @processes */

	struct process_key key;
	u32 nth;	       /* to have its pid, as far as anyone still knows of the others */
	UT_hash_handle by_pid; /* in @latest, unless the pid has been taken again */

	char name[];
};

static struct counted *texts, *processes, *latest;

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

static struct counted *latest_with(s32 pid)
{
	struct counted *found;

	HASH_FIND(by_pid, latest, &pid, sizeof(pid), found);
	return found;
}

static void counted_destroy(struct counted *counted)
{
	if (!counted->value.command) {
		HASH_DEL(texts, counted);
	} else {
		HASH_DEL(processes, counted);
		if (latest_with(counted->value.pid) == counted)
			HASH_DELETE(by_pid, latest, counted);
	}
	free(counted);
}

void value_put(const struct value *value)
{
	while (value && !--counted_of(value)->users) {
		const struct value *creator = value->creator;

		counted_destroy(counted_of(value));
		value = creator;
	}
}

size_t value_count(void)
{
	return HASH_COUNT(texts) + HASH_COUNT(processes);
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
	struct counted *counted;

	if (!*text)
		return NULL;
	counted = find_text(text);
	if (!counted)
		counted = add_text(text);
	return value_get(&counted->value);
}

static struct counted *add_process(const struct process_key *key)
{
	struct counted *process = counted_create(MAX_PREFIX + VALUE_MAX_COMMAND);
	struct counted *earlier = latest_with(key->pid);
	char *end = process->name + sprintf(process->name, "%" PRId64, key->pid);

	process->key = *key;
	process->nth = earlier ? earlier->nth + 1 : 1;
	if (earlier) {
		end += sprintf(end, "#%u", process->nth);
		HASH_DELETE(by_pid, latest, earlier);
	}
	process->value.command = stpcpy(end, " ");
	process->value.start_ns = key->start_ns;
	process->value.pid = key->pid;
	HASH_ADD(hh, processes, key, sizeof(*key), process);
	HASH_ADD(by_pid, latest, value.pid, sizeof(process->value.pid), process);
	return process;
}

const struct value *value_get_process(s32 pid, u64 start_ns)
{
	const struct process_key key = { start_ns, pid };
	struct counted *found;

	HASH_FIND(hh, processes, &key, sizeof(key), found);
	if (!found)
		found = add_process(&key);
	return value_get(&found->value);
}

void value_set_command(const struct value *process, const char *command)
{
	char *own = (char *)process->command;
	size_t length = strnlen(command, VALUE_MAX_COMMAND);

	memmove(own, command, length);
	own[length] = '\0';
	text_clean(own);
}

void value_set_creator(const struct value *process, const struct value *creator)
{
	size_t count = 0;

	if (process->creator || !creator)
		return;
	/* A file may claim a circle, or a chain too long to tell. */
	for (const struct value *outer = creator; outer; outer = outer->creator)
		if (outer == process || ++count > VALUE_MAX_CREATORS + 1)
			return;
	counted_of(process)->value.creator =
		value_get(count > VALUE_MAX_CREATORS ? creator->creator : creator);
}

bool value_descends_from(const struct value *process, s32 pid)
{
	for (size_t i = 0; process && i <= VALUE_MAX_CREATORS; i++, process = process->creator)
		if (process->pid == pid)
			return true;
	return false;
}
