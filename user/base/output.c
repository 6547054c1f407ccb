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
#include <sys/sendfile.h>
#include <zlib.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "base/signals.h"
#include "base/magic.h"

#define MAX_LINKS 40 /* the kernel's limit */
#define COPY_BYTES (1 << 30)
#define HEAD_BYTES (64 << 10)

struct used_file {
	dev_t device;
	ino_t inode;
	const char *role;
};

static VECTOR(struct used_file) used_files;

static const struct signature {
	const char *magic, *what;
	bool anywhere; /* it still opens when its start is damaged */
} signatures[] = {
	{ CHUNK_MAGIC, "a recording", true },
	{ PERF_DATA_MAGIC, "a recording made by perf", false },
	{ TRACE_CMD_MAGIC, "a recording made by trace-cmd", false },
};

/* The newest draft's name, for a sudden end. */
static const char *_Atomic unfinished;

/* Also at exit(), which is how a lack of memory ends. */
static __attribute__((destructor)) void remove_unfinished(void)
{
	const char *name = unfinished;

	if (name)
		unlink(name);
}

static void on_fatal_signal(int number)
{
	remove_unfinished();
	raise(number);
}

static void remove_at_fatal_signals(const char *name)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	unfinished = name;
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
}

static void forget_draft_name(struct output *output)
{
	unfinished = NULL;
	free(take(output->draft_name));
}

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
	output->borrows_fd = output->fd >= 0;
	if (!output->borrows_fd)
		output->fd = open(output->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	return output->fd < 0 ? -1 : 0;
}

/* A draft that will take the file's name in one step. */
static int open_draft_beside(struct output *output, mode_t mode)
{
	const char *path = output->path;
	/* Not the file's own name and a suffix, which could be too long. */
	char *name __free = xasprintf("%.*s.fpstat-XXXXXX", (int)(basename(path) - path), path);

	/* The file exists before a handler can know of it. */
	guard_signals();
	output->fd = mkostemp(name, O_CLOEXEC);
	if (output->fd < 0)
		return -1;
	output->draft_name = take(name);
	remove_at_fatal_signals(output->draft_name);
	/* FAT has no modes, and the file is good without one. */
	(void)fchmod(output->fd, mode);
	return 0;
}

static int open_nameless(void)
{
	char *name __free = xasprintf("%s/fpstat-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	int fd;

	guard_signals();
	fd = mkostemp(name, O_CLOEXEC);
	if (fd >= 0)
		unlink(name);
	return fd;
}

/* A draft that will be copied in, for a file that must stay the same file. */
static int open_draft_apart(struct output *output)
{
	output->target_fd = open(output->path, O_RDWR | O_CLOEXEC);
	if (output->target_fd < 0)
		return -1;
	output->fd = open_nameless();
	return output->fd < 0 ? -1 : 0;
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
		return open_draft_beside(output, 0600);
	if (!exists)
		return open_draft_beside(output, default_mode());
	if (!is_ours_to_replace(path, &old))
		return open_draft_apart(output);
	if (access(path, W_OK) || open_draft_beside(output, old.stx_mode & 0777))
		return -1;
	(void)!fchown(output->fd, -1, old.stx_gid);
	return 0;
}

static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;

	if (output->may_reach_terminal)
		progress_stop();
	if (!output->error && write_whole(output->fd, bytes, size))
		output->error = errno;
	return output->error ? 0 : size;
}

static void protect(const struct stat *file, const char *role)
{
	*vector_add(&used_files) = (struct used_file){ file->st_dev, file->st_ino, role };
}

void output_protect_input(int fd)
{
	struct stat file;

	if (!fstat(fd, &file))
		protect(&file, "an input");
}

void output_protect_path(const char *path, const char *role)
{
	struct stat file;

	if (!stat(path, &file))
		protect(&file, role);
}

void output_forget_files(void)
{
	used_files.count = 0;
}

/* Sets @found, to NULL for none. Returns whether the file could be opened. */
static bool find_signature(const char *path, const struct signature **found)
{
	char *head __free = xmalloc(HEAD_BYTES);
	gzFile file = gzopen(path, "rbe");
	size_t size;

	*found = NULL;
	if (!file)
		return false;
	size = gzfread(head, 1, HEAD_BYTES, file);
	gzclose(file);
	for (size_t i = 0; i < ARRAY_SIZE(signatures) && !*found; i++) {
		size_t length = strlen(signatures[i].magic);

		if (memmem(head, signatures[i].anywhere ? size : min(size, length),
			   signatures[i].magic, length))
			*found = &signatures[i];
	}
	return true;
}

static bool is_our_recording(const char *path)
{
	const struct signature *signature;

	return find_signature(path, &signature) && signature == &signatures[0];
}

/*
 * Fails, with the reason alone, if @path is precious. A file that cannot be read may be a
 * recording, which matters only if it is to be @replaced.
 */
static int refuse_precious(const char *path, bool replaced)
{
	const struct signature *signature;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return 0;
	vector_for_each(used, &used_files)
		if (used->device == file.st_dev && used->inode == file.st_ino)
			return fail("it is %s of this command; choose another name", used->role);
	if (!file.st_size)
		return 0;
	if (!find_signature(path, &signature) && replaced)
		return fail("it may be a recording, and cannot be read (%s); choose another name",
			    strerror(errno));
	if (signature)
		return fail("it is %s; choose another name, or remove it first", signature->what);
	return 0;
}

static int check_precious(const struct output *output)
{
	if (output->is_recording || !refuse_precious(output->path, output->is_draft))
		return 0;
	return fail_within("will not write %s", output->name);
}

static struct output *create(const char *path, bool is_recording)
{
	struct output *output __scoped(output_destroy) = xcalloc(1, sizeof(*output));
	bool standard = is_standard(path);
	struct stat file;

	output->name = xstrdup(standard ? "standard output" : path);
	output->path = follow_links(standard ? "/proc/self/fd/1" : path);
	output->is_recording = is_recording;
	output->is_draft = !output_is_stream(path);
	output->fd = output->target_fd = -1;
	if (check_precious(output))
		return NULL;
	if (output->is_draft ? open_draft(output, path) : open_stream(output, standard)) {
		output_fail(output);
		return NULL;
	}
	output->file = fopencookie(output, "w", (cookie_io_functions_t){ .write = write_all });
	if (!output->file) {
		output_fail(output);
		return NULL;
	}
	output->may_reach_terminal = !fstat(output->fd, &file) && !S_ISREG(file.st_mode);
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
	if (!lstat(old_path, &file) && S_ISREG(file.st_mode) && is_our_recording(old_path))
		return old_path;
	for (u32 number = 1; !lstat(old_path, &file); number++) {
		free(old_path);
		old_path = xasprintf("%s.old.%u", path, number);
	}
	return old_path;
}

/* It truncates last, so that no block is given up before the copy has succeeded. */
static int copy(int to, int from)
{
	off_t size = 0;
	ssize_t count;

	if (lseek(to, 0, SEEK_SET))
		return -1;
	do
		count = sendfile(to, from, &size, COPY_BYTES);
	while (count > 0);
	return count < 0 || fsync(to) ? -1 : ftruncate(to, size);
}

static int overwrite(int target, int draft, int backup)
{
	int cause;

	guard_signals();
	if (copy(backup, target))
		return -1;
	if (!copy(target, draft))
		return 0;
	cause = errno;
	copy(target, backup);
	errno = cause;
	return -1;
}

static int publish_by_copy(const struct output *output)
{
	int backup = open_nameless(), status;

	if (backup < 0)
		return -1;
	status = overwrite(output->target_fd, output->fd, backup);
	close(backup);
	return status;
}

/* With @aside, the file that had the name moves there. */
static int publish_by_rename(struct output *output, const char *aside)
{
	const char *path = output->path;
	int cause;

	if (fsync(output->fd))
		return -1;
	guard_signals();
	if (aside && rename(path, aside))
		return -1;
	if (!rename(output->draft_name, path)) {
		forget_draft_name(output);
		return 0;
	}
	cause = errno;
	if (aside)
		rename(aside, path);
	errno = cause;
	return -1;
}

static int publish(struct output *output)
{
	char *old_path __free = output->is_recording ? choose_old_path(output->path) : NULL;

	/* A trace opens its programs as it goes, so there may be more inputs by now. */
	if (check_precious(output))
		return -1;
	if (output->draft_name ? publish_by_rename(output, old_path) : publish_by_copy(output))
		return output_fail(output);
	if (!output->is_recording)
		output_protect_path(output->path, "another output");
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
	if (output->draft_name) {
		unlink(output->draft_name);
		forget_draft_name(output);
	}
	if (output->fd >= 0 && !output->borrows_fd)
		close(output->fd);
	if (output->target_fd >= 0)
		close(output->target_fd);
	free(output->old_path);
	free(output->path);
	free(output->name);
	free(output);
}
