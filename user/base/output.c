// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/precious.h"
#include "base/units.h"

#define MAX_LINKS 40 /* the kernel's limit */

int output_fail(const struct output *output)
{
	const char *advice = "";

	if (errno == ENOSPC || errno == EDQUOT)
		advice = "; make room, or write elsewhere";
	return fail("cannot write %s: %s%s", output->name, strerror(errno), advice);
}

static char *folder_of(const char *path)
{
	return xasprintf("%.*s./", (int)(basename(path) - path), path);
}

static bool lies_in_proc(const char *path)
{
	char *folder __free = folder_of(path);
	struct statfs filesystem;

	return !statfs(folder, &filesystem) && filesystem.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath(), it follows a link to a file yet to be, and stops at one to a descriptor. */
static char *follow_links(const char *path)
{
	char *name = xstrdup(path), target[PATH_MAX];

	for (int i = 0; i < MAX_LINKS && !lies_in_proc(name); i++) {
		ssize_t length = readlink(name, target, sizeof(target));
		char *link __free = NULL;

		if (length <= 0)
			break;
		link = name;
		name = xasprintf("%.*s%.*s", *target == '/' ? 0 : (int)(basename(link) - link),
				 link, (int)length, target);
	}
	return name;
}

static bool is_standard(const char *path)
{
	return !path || !strcmp(path, "-");
}

bool output_is_stream(const char *path)
{
	char *target __free = NULL;
	struct stat file;

	if (is_standard(path))
		return true;
	target = follow_links(path);
	return lies_in_proc(target) ||
	       (!stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* Our descriptor that @path stands for, or -1. Opened anew, it would have an offset of its own. */
static int descriptor_of(const char *path)
{
	struct stat named, held;
	u64 fd;

	if (!lies_in_proc(path) || parse_number(basename(path), 0, INT_MAX, &fd) ||
	    stat(path, &named) || fstat(fd, &held))
		return -1;
	return named.st_dev == held.st_dev && named.st_ino == held.st_ino ? (int)fd : -1;
}

static int open_stream(struct output *output, bool standard)
{
	output->fd = standard ? STDOUT_FILENO : descriptor_of(output->path);
	if (output->fd >= 0)
		return 0;
	output->fd = open(output->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	output->owns_fd = output->fd >= 0;
	return output->owns_fd ? 0 : -1;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Replacing another's file would change its owner, and one that is mounted cannot be replaced. */
static bool is_ours_to_replace(const char *path, const struct statx *file)
{
	char *folder __free = folder_of(path);

	return file->stx_uid == geteuid() && !(file->stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       !access(folder, W_OK);
}

/* @given is the name before its links were followed, which lets the kernel refuse unsafe ones. */
static int open_draft(struct output *output, const char *given)
{
	const char *path = output->path;
	struct statx old;
	bool exists = !statx(AT_FDCWD, given, 0, STATX_BASIC_STATS, &old);

	if (!exists && (errno != ENOENT || !*given))
		return -1;
	if (exists && S_ISDIR(old.stx_mode)) {
		errno = EISDIR;
		return -1;
	}
	if (output->is_recording)
		return draft_start_beside(&output->draft, path, 0600);
	if (!exists)
		return draft_start_beside(&output->draft, path, default_mode());
	if (!is_ours_to_replace(path, &old))
		return draft_start_apart(&output->draft, path);
	if (access(path, W_OK) || draft_start_beside(&output->draft, path, old.stx_mode & 0777))
		return -1;
	(void)!fchown(output->draft.fd, -1, old.stx_gid);
	return 0;
}

static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;

	for (size_t done = 0; done < size && !output->error;) {
		ssize_t count = TEMP_FAILURE_RETRY(write(output->fd, bytes + done, size - done));

		if (count < 0)
			output->error = errno;
		else
			done += count;
	}
	return output->error ? 0 : size;
}

static int check_precious(const struct output *output)
{
	if (output->is_recording || !precious_check(output->path, output->is_draft))
		return 0;
	return fail_within("will not write %s", output->name);
}

static struct output *create(const char *path, bool is_recording)
{
	struct output *output __scoped(output_destroy) = xcalloc(1, sizeof(*output));
	bool standard = is_standard(path);

	output->name = xstrdup(standard ? "standard output" : path);
	output->path = follow_links(standard ? "/proc/self/fd/1" : path);
	output->is_recording = is_recording;
	output->is_draft = !output_is_stream(path);
	output->draft = DRAFT_NONE;
	if (check_precious(output))
		return NULL;
	if (output->is_draft ? open_draft(output, path) : open_stream(output, standard)) {
		output_fail(output);
		return NULL;
	}
	if (output->is_draft)
		output->fd = output->draft.fd;
	output->file = fopencookie(output, "w", (cookie_io_functions_t){ .write = write_all });
	if (!output->file) {
		output_fail(output);
		return NULL;
	}
	if (isatty(output->fd))
		setlinebuf(output->file);
	return take(output);
}

struct output *output_create(const char *path)
{
	return create(path, false);
}

struct output *output_create_recording(const char *path)
{
	return create(path, true);
}

/*
 * Where the file at @path goes, or NULL if there is none worth keeping. An earlier recording at
 * NAME.old gives way, having been replaced once already. Anything else there is the user's.
 */
static char *choose_old_path(const char *path)
{
	char *old_path = NULL;
	struct stat file;

	if (stat(path, &file) || !file.st_size)
		return NULL;
	old_path = xasprintf("%s.old", path);
	if (!lstat(old_path, &file) && S_ISREG(file.st_mode) && precious_is_ours(old_path))
		return old_path;
	for (u32 number = 1; !lstat(old_path, &file); number++) {
		free(old_path);
		old_path = xasprintf("%s.old.%u", path, number);
	}
	return old_path;
}

static int publish(struct output *output)
{
	char *old_path __free = output->is_recording ? choose_old_path(output->path) : NULL;

	/* A trace opens its programs as it goes, so there may be more inputs by now. */
	if (check_precious(output))
		return -1;
	if (draft_publish(&output->draft, output->path, old_path))
		return output_fail(output);
	if (!output->is_recording)
		precious_add_path(output->path, "another output");
	output->old_path = take(old_path);
	output->is_draft = false;
	return 0;
}

int output_commit(struct output *output)
{
	fflush(output->file);
	if (output->error) {
		errno = output->error;
		return output_fail(output);
	}
	return output->is_draft ? publish(output) : 0;
}

void output_destroy(struct output *output)
{
	if (output->file)
		fclose(output->file);
	if (output->owns_fd)
		close(output->fd);
	draft_deinit(&output->draft);
	free(output->old_path);
	free(output->path);
	free(output->name);
	free(output);
}
