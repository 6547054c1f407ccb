// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/bookmarks.h"

#include <fcntl.h>
#include <sys/file.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/json.h"
#include "base/output.h"
#include "base/units.h"

struct bookmarks {
	char *path;
	int lock_fd;
	struct json_object
		*root; /* {"url": "", "histories": {"HISTORY": {"file": 0, "events": 0}}} */
	struct json_object *histories;
	bool is_failing;
};

DEFINE_SCOPED(struct bookmarks *, bookmarks_destroy)

static int lock(struct bookmarks *bookmarks, const char *folder, const char *url)
{
	char *path __free = xasprintf("%s.lock", bookmarks->path);

	bookmarks->lock_fd = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (bookmarks->lock_fd < 0)
		return fail(
			"cannot note in %s what has been sent: %s; name another folder with --state",
			folder, strerror(errno));
	if (flock(bookmarks->lock_fd, LOCK_EX | LOCK_NB))
		return fail("another push is sending to %s from %s; stop it first", url, folder);
	return 0;
}

static int load(struct bookmarks *bookmarks, const char *url)
{
	if (access(bookmarks->path, F_OK)) {
		bookmarks->root = json_object_new_object();
		json_add_string(bookmarks->root, "url", url);
		bookmarks->histories = json_add_object(bookmarks->root, "histories");
		return 0;
	}
	bookmarks->root = json_object_from_file(bookmarks->path);
	bookmarks->histories = json_object_object_get(bookmarks->root, "histories");
	if (!json_object_is_type(bookmarks->histories, json_type_object))
		return fail("cannot read %s; remove it to send everything again, or add --since",
			    bookmarks->path);
	return 0;
}

struct bookmarks *bookmarks_create(const char *folder, const char *url)
{
	struct bookmarks *bookmarks __scoped(bookmarks_destroy) = xcalloc(1, sizeof(*bookmarks));

	bookmarks->path = xasprintf("%s/push-%08x.json", folder, XXH32(url, strlen(url), 0));
	return lock(bookmarks, folder, url) || load(bookmarks, url) ? NULL : take(bookmarks);
}

void bookmarks_destroy(struct bookmarks *bookmarks)
{
	json_object_put(bookmarks->root);
	close_scoped(&bookmarks->lock_fd);
	free(bookmarks->path);
	free(bookmarks);
}

static struct formatted key_of(u64 history)
{
	struct formatted key;

	snprintf(key.text, sizeof(key.text), "%08" PRIx64, history);
	return key;
}

struct place bookmarks_get(const struct bookmarks *bookmarks, u64 history)
{
	struct json_object *place =
		json_object_object_get(bookmarks->histories, key_of(history).text);

	return (struct place){ json_object_get_uint64(json_object_object_get(place, "file")),
			       json_object_get_uint64(json_object_object_get(place, "events")) };
}

static int save(const struct bookmarks *bookmarks)
{
	struct output *output __scoped(output_destroy) = NULL;

	output_forget_files();
	output = output_create(bookmarks->path);
	if (!output)
		return -1;
	json_print(output->file, bookmarks->root);
	return output_commit(output);
}

void bookmarks_set(struct bookmarks *bookmarks, u64 history, struct place place)
{
	struct json_object *object = json_add_object(bookmarks->histories, key_of(history).text);
	bool was_failing = bookmarks->is_failing;

	json_add_count(object, "file", place.number);
	json_add_count(object, "events", place.events);
	bookmarks->is_failing = save(bookmarks);
	if (bookmarks->is_failing && !was_failing)
		notice("%s; sending goes on, but a restart would send some profiles again",
		       error_message());
}
