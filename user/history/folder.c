// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <time.h>

#include "base/error.h"

#define START_FORMAT "%Y%m%dT%H%M%SZ"
/* A wait or a delay may be told some time after it has ended. */
#define LATE_NEWS_NS (10 * NSEC_PER_SEC)

DEFINE_SCOPED(DIR *, closedir)

char *folder_name_for(const struct origin *origin)
{
	time_t seconds = origin->start_unix_ns / NSEC_PER_SEC;
	struct tm utc = {};
	char start[32];

	gmtime_r(&seconds, &utc);
	strftime(start, sizeof(start), START_FORMAT, &utc);
	return xasprintf("%s-%08" PRIx64 "-%06" PRIu64 ".fps", start, origin->history,
			 origin->number);
}

bool folder_parse_name(const char *name, struct folder_entry *entry)
{
	char *proper __free = NULL;
	struct origin origin = {};
	struct tm utc = {};
	const char *rest = strptime(name, START_FORMAT, &utc);

	if (!rest ||
	    sscanf(rest, "-%16" SCNx64 "-%18" SCNu64, &origin.history, &origin.number) != 2)
		return false;
	origin.start_unix_ns = timegm(&utc) * NSEC_PER_SEC;
	proper = folder_name_for(&origin);
	if (!origin.history || strcmp(name, proper))
		return false;
	entry->history = origin.history;
	entry->number = origin.number;
	entry->start_unix_ns = origin.start_unix_ns;
	return true;
}

struct period folder_entry_period(const struct folder_entry *entry)
{
	u64 from_ns = entry->start_unix_ns - min(entry->start_unix_ns, LATE_NEWS_NS);

	return (struct period){ from_ns, entry->start_unix_ns + HISTORY_FILE_NS + NSEC_PER_SEC };
}

static int by_history_and_number(const void *first, const void *second)
{
	const struct folder_entry *a = first, *b = second;

	if (a->history != b->history)
		return compare(a->history, b->history);
	return compare(a->number, b->number) ?: strverscmp(a->name, b->name);
}

/* Hidden files are left out: macOS puts a "._NAME.fps" beside each that it copies. */
static bool is_recording_name(const char *name)
{
	return !fnmatch("*.fps", name, FNM_PERIOD) || !fnmatch("*.fps.gz", name, FNM_PERIOD);
}

int folder_list(struct folder *folder, const char *path)
{
	DIR *dir __scoped(closedir) = opendir(path);
	const struct dirent *found;
	int cause;

	while (dir && (errno = 0, found = readdir(dir))) {
		struct folder_entry entry = {};

		if (found->d_type == DT_DIR ||
		    !(folder_parse_name(found->d_name, &entry) || is_recording_name(found->d_name)))
			continue;
		entry.name = xstrdup(found->d_name);
		*vector_add(&folder->entries) = entry;
	}
	cause = errno;
	vector_sort(&folder->entries, by_history_and_number);
	if (!cause)
		return 0;
	fail("cannot read %s: %s%s", path, strerror(cause),
	     cause == EACCES ? "; a history is private, so run fpstat with sudo" : "");
	errno = cause;
	return -1;
}

void folder_clear(struct folder *folder)
{
	vector_for_each(entry, &folder->entries)
		free(entry->name);
	free(folder->entries.items);
	*folder = (struct folder){};
}
