// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/roster.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

void roster_rename(struct roster_entry *entry, const char *name)
{
	snprintf(entry->name, sizeof(entry->name), "%.*s", TASK_NAME_BYTES - 1, name);
	entry->task.id = event_new_id();
	entry->announced = false;
}

bool roster_refresh(const struct roster *roster, struct roster_entry *entry)
{
	char *path __free = xasprintf("/proc/%d/status", entry->task.tid);
	FILE *file = roster->trusts_proc ? fopen(path, "re") : NULL;
	char line[256];

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file) && sscanf(line, "Tgid: %d", &entry->task.pid) != 1) {
		line[strcspn(line, "\n")] = '\0';
		if (!strncmp(line, "Name:\t", strlen("Name:\t")))
			roster_rename(entry, line + strlen("Name:\t"));
	}
	fclose(file);
	return true;
}

static struct roster_entry *find(const struct roster *roster, s32 tid)
{
	struct roster_entry *entry;

	HASH_FIND_INT(roster->entries, &tid, entry);
	return entry;
}

static struct roster_entry *insert(struct roster *roster, s32 tid)
{
	struct roster_entry *entry = xcalloc(1, sizeof(*entry));

	entry->task = task_new(-1, tid, entry->name);
	HASH_ADD_INT(roster->entries, task.tid, entry);
	return entry;
}

struct roster_entry *roster_get(struct roster *roster, s32 tid)
{
	struct roster_entry *entry = find(roster, tid);

	if (!entry) {
		entry = insert(roster, tid);
		roster_refresh(roster, entry);
	}
	return entry;
}

void roster_add(struct roster *roster, s32 pid, s32 tid, const char *name)
{
	struct roster_entry *entry = find(roster, tid) ?: insert(roster, tid);

	entry->task.pid = pid;
	roster_rename(entry, name);
}

void roster_remove(struct roster *roster, struct roster_entry *entry)
{
	HASH_DEL(roster->entries, entry);
	free(entry);
}

void roster_init(struct roster *roster)
{
	struct stat namespace;
	glob_t threads;

	*roster = (struct roster){};
	roster->trusts_proc =
		stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
	if (!roster->trusts_proc || glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &threads))
		return;
	for (size_t i = 0; i < threads.gl_pathc; i++)
		roster_get(roster, strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10));
	globfree(&threads);
}

void roster_deinit(struct roster *roster)
{
	while (roster->entries)
		roster_remove(roster, roster->entries);
}
