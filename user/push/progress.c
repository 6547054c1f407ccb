// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/progress.h"

#include <fcntl.h>
#include <sys/file.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/json.h"
#include "base/output.h"
#include "base/units.h"

struct progress {
	char *path;
	int lock_fd;
	struct json_object
		*root; /* {"url": "", "histories": {"HISTORY": {"file": 0, "events": 0}}} */
	struct json_object *histories;
	bool is_failing;
};

DEFINE_SCOPED(struct progress *, progress_destroy)

static int lock(struct progress *progress, const char *folder, const char *url)
{
	char *path __free = xasprintf("%s.lock", progress->path);

	progress->lock_fd = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (progress->lock_fd < 0)
		return fail(
			"cannot note in %s what has been sent: %s; name another folder with --state",
			folder, strerror(errno));
	if (flock(progress->lock_fd, LOCK_EX | LOCK_NB))
		return fail("another push is sending to %s from %s; stop it first", url, folder);
	return 0;
}

static int load(struct progress *progress, const char *url)
{
	if (access(progress->path, F_OK)) {
		progress->root = json_object_new_object();
		json_add_string(progress->root, "url", url);
		progress->histories = json_add_object(progress->root, "histories");
		return 0;
	}
	progress->root = json_object_from_file(progress->path);
	progress->histories = json_object_object_get(progress->root, "histories");
	if (!json_object_is_type(progress->histories, json_type_object))
		return fail("cannot read %s; remove it to send everything again, or add --since",
			    progress->path);
	return 0;
}

struct progress *progress_create(const char *folder, const char *url)
{
	struct progress *progress __scoped(progress_destroy) = xcalloc(1, sizeof(*progress));

	progress->path = xasprintf("%s/push-%08x.json", folder, XXH32(url, strlen(url), 0));
	return lock(progress, folder, url) || load(progress, url) ? NULL : take(progress);
}

void progress_destroy(struct progress *progress)
{
	json_object_put(progress->root);
	close_scoped(&progress->lock_fd);
	free(progress->path);
	free(progress);
}

static struct formatted key_of(u64 history)
{
	struct formatted key;

	snprintf(key.text, sizeof(key.text), "%08" PRIx64, history);
	return key;
}

struct place progress_get(const struct progress *progress, u64 history)
{
	struct json_object *place =
		json_object_object_get(progress->histories, key_of(history).text);

	return (struct place){ json_object_get_uint64(json_object_object_get(place, "file")),
			       json_object_get_uint64(json_object_object_get(place, "events")) };
}

static int save(const struct progress *progress)
{
	struct output *output __scoped(output_destroy) = NULL;

	output_forget_files();
	output = output_create(progress->path);
	if (!output)
		return -1;
	json_print(output->file, progress->root);
	return output_commit(output);
}

void progress_set(struct progress *progress, u64 history, struct place place)
{
	struct json_object *object = json_add_object(progress->histories, key_of(history).text);
	bool was_failing = progress->is_failing;

	json_add_count(object, "file", place.number);
	json_add_count(object, "events", place.events);
	progress->is_failing = save(progress);
	if (progress->is_failing && !was_failing)
		notice("%s; sending goes on, but a restart would send some profiles again",
		       error_message());
}
