// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/signals.h"

#define COPY_BYTES (1 << 30)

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

static void forget_name(struct draft *draft)
{
	unfinished = NULL;
	free(take(draft->name));
}

int draft_start_beside(struct draft *draft, const char *path, mode_t mode)
{
	/* Not the file's own name and a suffix, which could be too long. */
	char *name __free = xasprintf("%.*s.fpstat-XXXXXX", (int)(basename(path) - path), path);

	/* The file exists before a handler can know of it. */
	guard_signals();
	draft->fd = mkostemp(name, O_CLOEXEC);
	if (draft->fd < 0)
		return -1;
	draft->name = take(name);
	remove_at_fatal_signals(draft->name);
	/* FAT has no modes, and the file is good without one. */
	(void)fchmod(draft->fd, mode);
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

int draft_start_apart(struct draft *draft, const char *path)
{
	draft->target_fd = open(path, O_RDWR | O_CLOEXEC);
	if (draft->target_fd < 0)
		return -1;
	draft->fd = open_nameless();
	return draft->fd < 0 ? -1 : 0;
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

static int publish_by_copy(const struct draft *draft)
{
	int backup = open_nameless(), status;

	if (backup < 0)
		return -1;
	status = overwrite(draft->target_fd, draft->fd, backup);
	close(backup);
	return status;
}

static int publish_by_rename(struct draft *draft, const char *path, const char *aside)
{
	int cause;

	guard_signals();
	if (aside && rename(path, aside))
		return -1;
	if (!rename(draft->name, path)) {
		forget_name(draft);
		return 0;
	}
	cause = errno;
	if (aside)
		rename(aside, path);
	errno = cause;
	return -1;
}

int draft_publish(struct draft *draft, const char *path, const char *aside)
{
	if (!draft->name)
		return publish_by_copy(draft);
	return fsync(draft->fd) ? -1 : publish_by_rename(draft, path, aside);
}

void draft_deinit(struct draft *draft)
{
	if (draft->name) {
		unlink(draft->name);
		forget_name(draft);
	}
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->target_fd >= 0)
		close(draft->target_fd);
}
