// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "history/folder.h"

#define DRAFT_FILE ".fpstat-draft"
/* For the folder itself, its id and the progress of pushes. */
#define RESERVED_BYTES (4 * BLOCK_BYTES)
#define ENTRY_BYTES 96

u64 store_room_for(u64 size)
{
	return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES + ENTRY_BYTES;
}

int store_fail(const struct store *store)
{
	int cause = errno;

	fail_errno("cannot write in %s", store->path);
	errno = cause;
	return -1;
}

static void forget_files(struct store *store)
{
	vector_for_each(file, &store->files)
		free(file->name);
	store->files.count = 0;
	store->bytes = 0;
}

void store_add(struct store *store, char *name, u64 number, u64 size)
{
	*vector_add(&store->files) = (struct stored){ name, number, store_room_for(size) };
	store->bytes += store_room_for(size);
	store->last_number = max(store->last_number, number);
}

void store_resize(struct store *store, struct stored *file, u64 size)
{
	store->bytes += store_room_for(size) - file->bytes;
	file->bytes = store_room_for(size);
}

static int list_files(struct store *store)
{
	struct folder folder __cleanup(folder_clear) = {};
	struct stat status;

	if (folder_list(&folder, store->path))
		return -1;
	forget_files(store);
	vector_for_each(entry, &folder.entries)
		if (entry->history && entry->history == store->history &&
		    !fstatat(store->fd, entry->name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode))
			store_add(store, take(entry->name), entry->number, status.st_size);
	return 0;
}

/* 0 if there is none. */
static u64 read_id(const struct store *store)
{
	int fd __closed = openat(store->fd, HISTORY_ID_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char text[32] = "";

	return read(fd, text, sizeof(text) - 1) > 0 ? strtoull(text, NULL, 16) : 0;
}

static int make_folders(const char *path)
{
	char *copy __free = xasprintf("%s/", path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(copy, F_OK) && mkdir(copy, 0700) && errno != EEXIST)
			return -1;
	}
	return 0;
}

static bool is_still_there(const struct store *store)
{
	struct stat held, named;

	return !fstat(store->fd, &held) && !stat(store->path, &named) &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

int store_open(struct store *store)
{
	int fd __closed = -1;

	if (is_still_there(store))
		return 0;
	if (!make_folders(store->path))
		fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return store_fail(store);
	/* On the folder itself, so that it needs no write. */
	if (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return store_fail(store);
		fail("another agent is writing in %s; stop it, or choose another --dir",
		     store->path);
		errno = EWOULDBLOCK;
		return -1;
	}
	close_scoped(&store->fd);
	store->fd = take_fd(&fd);
	store->history = read_id(store);
	store->may_lack_end = true;
	if (list_files(store)) {
		fd = take_fd(&store->fd);
		return -1;
	}
	/* Numbers start again, and a push must not take them for ones that it has sent. */
	if (!store->files.count)
		store->history = arc4random() ?: 1;
	return 0;
}

struct store *store_create(const char *path, u64 max_bytes)
{
	struct store *store = xcalloc(1, sizeof(*store));
	int err;

	store->path = path;
	store->max_bytes = max_bytes - RESERVED_BYTES;
	store->fd = -1;
	err = store_open(store);
	if (!err && faccessat(store->fd, ".", W_OK, AT_EACCESS))
		err = store_fail(store);
	if (!err || errno == EROFS || errno == ENOSPC || errno == EDQUOT)
		return store;
	if (errno != EWOULDBLOCK)
		fail("cannot write in %s: %s; %schoose another --dir", path, strerror(errno),
		     errno == EACCES ? "run fpstat with sudo, or " : "");
	store_destroy(store);
	return NULL;
}

void store_destroy(struct store *store)
{
	forget_files(store);
	free(store->files.items);
	close_scoped(&store->fd);
	free(store);
}

bool store_read_own(const struct store *store, const struct stored *file, struct scanner *scanner,
		    struct origin *origin)
{
	char *path __free = xasprintf("%s/%s", store->path, file->name);

	scanner->reader = reader_create(path);
	return scanner->reader && scanner_find_origin(scanner, origin) > 0 &&
	       origin->history == store->history && origin->number == file->number;
}

static int drop_oldest(struct store *store)
{
	struct scanner scanner __cleanup(scanner_deinit) = {};
	struct stored *file = store->files.items;
	struct origin origin;

	if (store_read_own(store, file, &scanner, &origin) && unlinkat(store->fd, file->name, 0) &&
	    errno != ENOENT)
		return store_fail(store);
	store->bytes -= file->bytes;
	free(file->name);
	vector_splice(&store->files, 0, 1, 0);
	return 0;
}

int store_make_room(struct store *store, u64 bytes, u64 number)
{
	u64 kept = bytes;

	vector_for_each(file, &store->files)
		kept += file->number >= number ? file->bytes : 0;
	if (kept > store->max_bytes) {
		fail("one write takes more than --max-size allows in %s; raise that, or lower -F",
		     store->path);
		return STORE_NEVER;
	}
	while (store->bytes + bytes > store->max_bytes)
		if (drop_oldest(store))
			return -1;
	return 0;
}

int store_open_draft(const struct store *store)
{
	unlinkat(store->fd, DRAFT_FILE, 0);
	return openat(store->fd, DRAFT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int store_discard_draft(const struct store *store)
{
	store_fail(store);
	unlinkat(store->fd, DRAFT_FILE, 0);
	return -1;
}

int store_publish_draft(const struct store *store, int fd, const char *name)
{
	if (fsync(fd) || renameat(store->fd, DRAFT_FILE, store->fd, name))
		return store_discard_draft(store);
	return 0;
}

int store_create_file(const struct store *store, const char *name, const void *bytes, size_t size)
{
	int fd __closed = store_open_draft(store);

	if (fd < 0 || write_whole(fd, bytes, size))
		return store_discard_draft(store);
	if (store_publish_draft(store, fd, name))
		return -1;
	/* If the name does not reach the card now, it does so with the next write. */
	fsync(store->fd);
	return 0;
}

int store_refresh(struct store *store)
{
	char *id __free = xasprintf("%08" PRIx64 "\n", store->history);

	if (read_id(store) != store->history &&
	    store_create_file(store, HISTORY_ID_FILE, id, strlen(id)))
		return -1;
	return list_files(store);
}
