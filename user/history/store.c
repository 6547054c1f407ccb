// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "history/folder.h"
#include "recording/scanner.h"

#define DRAFT_FILE ".fpstat-draft"
/* Sizes count in whole blocks, as du counts them. */
#define BLOCK_BYTES 4096
/* For the folder itself, its id and the progress of pushes. */
#define RESERVED_BYTES (4 * BLOCK_BYTES)
#define ENTRY_BYTES 96

struct stored {
	char *name;
	u64 number;
	u64 bytes;
};

struct store {
	const char *path;
	u64 max_bytes;
	int fd; /* of the folder, which holds the lock; -1 until it is open */
	u64 history, last_number;
	VECTOR(struct stored) files; /* its own, oldest first */
	u64 bytes;
	bool may_lack_end; /* the newest file */
};

static u64 room_for(u64 size)
{
	return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES + ENTRY_BYTES;
}

static int fail_to_write(const struct store *store)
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

static void add_file(struct store *store, char *name, u64 number, u64 size)
{
	*vector_add(&store->files) = (struct stored){ name, number, room_for(size) };
	store->bytes += room_for(size);
	store->last_number = max(store->last_number, number);
}

static void resize_file(struct store *store, struct stored *file, u64 size)
{
	store->bytes += room_for(size) - file->bytes;
	file->bytes = room_for(size);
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
			add_file(store, take(entry->name), entry->number, status.st_size);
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

/* Sets errno if it fails. The lock is on the folder itself, so it needs no write. */
static int open_folder(struct store *store)
{
	int fd __closed = -1;

	if (is_still_there(store))
		return 0;
	if (!make_folders(store->path))
		fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return fail_to_write(store);
	if (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return fail_to_write(store);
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
	err = open_folder(store);
	if (!err && faccessat(store->fd, ".", W_OK, AT_EACCESS))
		err = fail_to_write(store);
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

u64 store_bytes(const struct store *store)
{
	return store->bytes;
}

/* Returns whether the file is the agent's by its content too. If so, @scanner is at its start. */
static bool open_own(const struct store *store, const struct stored *file, struct scanner *scanner,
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

	if (open_own(store, file, &scanner, &origin) && unlinkat(store->fd, file->name, 0) &&
	    errno != ENOENT)
		return fail_to_write(store);
	store->bytes -= file->bytes;
	free(file->name);
	vector_splice(&store->files, 0, 1, 0);
	return 0;
}

/* Drops only files from before @number. Returns as store_write() does. */
static int make_room(struct store *store, u64 bytes, u64 number)
{
	u64 kept = bytes;

	vector_for_each(file, &store->files)
		kept += file->number >= number ? file->bytes : 0;
	if (kept > store->max_bytes) {
		fail("one write takes more than --max-size allows in %s; raise that, or lower -F",
		     store->path);
		return VOLUME_LOST;
	}
	while (store->bytes + bytes > store->max_bytes)
		if (drop_oldest(store))
			return -1;
	return 0;
}

static int open_draft(const struct store *store)
{
	unlinkat(store->fd, DRAFT_FILE, 0);
	return openat(store->fd, DRAFT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int discard_draft(const struct store *store)
{
	fail_to_write(store);
	unlinkat(store->fd, DRAFT_FILE, 0);
	return -1;
}

static int publish_draft(const struct store *store, int fd, const char *name)
{
	if (fsync(fd) || renameat(store->fd, DRAFT_FILE, store->fd, name))
		return discard_draft(store);
	return 0;
}

static int create_file(const struct store *store, const char *name, const void *bytes, size_t size)
{
	int fd __closed = open_draft(store);

	if (fd < 0 || write_whole(fd, bytes, size))
		return discard_draft(store);
	if (publish_draft(store, fd, name))
		return -1;
	/* If the name does not reach the card now, it does so with the next write. */
	fsync(store->fd);
	return 0;
}

/* Whatever lies past @offset is what a failed write has left. */
static int append_at(int fd, u64 offset, const struct buffer *bytes)
{
	int cause;

	if (lseek(fd, 0, SEEK_END) != (off_t)offset &&
	    (ftruncate(fd, offset) || lseek(fd, offset, SEEK_SET) < 0))
		return -1;
	if (!write_whole(fd, bytes->start, buffer_size(bytes)) && !fdatasync(fd))
		return 0;
	cause = errno;
	(void)!ftruncate(fd, offset);
	errno = cause;
	return -1;
}

static int open_to_append(const struct store *store, const struct stored *file)
{
	return openat(store->fd, file->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* A kill leaves a file without its end, and a power cut may leave half a chunk. It opens anyway. */
static void end_newest(struct store *store)
{
	struct stored *file = &store->files.items[store->files.count - 1];
	struct scanner scanner __cleanup(scanner_deinit) = {};
	struct buffer end __cleanup(buffer_deinit) = {};
	struct chunk_header last = {};
	struct origin origin;
	int fd __closed = -1, found;
	u64 whole = 0;

	if (!open_own(store, file, &scanner, &origin))
		return;
	while ((found = scanner_find(&scanner)) > 0) {
		last = scanner.header;
		scanner_leave(&scanner);
		whole = scanner.offset;
	}
	if (found || last.kind == CHUNK_END)
		return;
	chunk_build(&end, CHUNK_END, last.sequence + 1, NULL, NULL, 0);
	if (make_room(store, BLOCK_BYTES, file->number))
		return;
	file = &store->files.items[store->files.count - 1];
	fd = open_to_append(store, file);
	if (fd < 0 || append_at(fd, whole, &end))
		return;
	resize_file(store, file, whole + buffer_size(&end));
	if (scanner.offset > whole)
		notice("dropped the last %" PRIu64 " bytes of %s, a write that was cut short",
		       scanner.offset - whole, scanner.reader->name);
}

/* Returns how many chunks it has made, or -1. */
static int build_chunks(const struct volume *volume, struct buffer *bytes)
{
	struct cursor waiting = cursor_of(volume->waiting.start, buffer_size(&volume->waiting));
	u32 sequence = volume->chunks;

	while (cursor_left(&waiting)) {
		struct cursor sections = cursor_bytes(&waiting);

		if (chunk_build(bytes, CHUNK_EVENTS, sequence++, &volume->origin, sections.at,
				cursor_left(&sections)))
			return -1;
	}
	if (volume->is_closed)
		chunk_build(bytes, CHUNK_END, sequence++, NULL, NULL, 0);
	return sequence - volume->chunks;
}

/* Files may have been removed since the last was made, even the id. */
static int prepare_for_new(struct store *store, struct origin *origin)
{
	char *id __free = xasprintf("%08" PRIx64 "\n", store->history);

	if (read_id(store) != store->history && create_file(store, HISTORY_ID_FILE, id, strlen(id)))
		return -1;
	if (list_files(store))
		return -1;
	if (store->may_lack_end && store->files.count)
		end_newest(store);
	origin->history = store->history;
	origin->number = store->last_number + 1;
	return 0;
}

static int write_new(struct store *store, const struct origin *origin, const struct buffer *bytes)
{
	char *name __free = folder_name_for(origin);
	int status = make_room(store, room_for(buffer_size(bytes)), origin->number);

	if (status)
		return status;
	if (create_file(store, name, bytes->start, buffer_size(bytes)))
		return -1;
	add_file(store, take(name), origin->number, buffer_size(bytes));
	return 0;
}

/* The rest of a file is of no use without its start, which holds the symbols. */
static int fail_gone(const struct store *store)
{
	fail("the newest file in %s was removed or cut, and the samples for it are lost",
	     store->path);
	return VOLUME_LOST;
}

static int write_more(struct store *store, const struct volume *volume, const struct buffer *bytes)
{
	struct stored *file =
		store->files.count ? &store->files.items[store->files.count - 1] : NULL;
	u64 size = volume->size + buffer_size(bytes);
	int fd __closed = -1, status;

	if (!file || volume->origin.history != store->history ||
	    file->number != volume->origin.number)
		return fail_gone(store);
	fd = open_to_append(store, file);
	if (fd < 0 && errno != ENOENT)
		return fail_to_write(store);
	if (lseek(fd, 0, SEEK_END) < (off_t)volume->size)
		return fail_gone(store);
	status = make_room(store, room_for(size) - min(room_for(size), file->bytes), file->number);
	if (status)
		return status;
	if (append_at(fd, volume->size, bytes))
		return fail_to_write(store);
	resize_file(store, &store->files.items[store->files.count - 1], size);
	return 0;
}

int store_write(struct store *store, struct volume *volume)
{
	struct buffer bytes __cleanup(buffer_deinit) = {};
	int chunks, status;

	if (!buffer_size(&volume->waiting) && !(volume->is_closed && volume->size))
		return 0;
	if (open_folder(store) || (!volume->size && prepare_for_new(store, &volume->origin)))
		return -1;
	chunks = build_chunks(volume, &bytes);
	if (chunks < 0)
		return VOLUME_LOST;
	status = volume->size ? write_more(store, volume, &bytes) :
				write_new(store, &volume->origin, &bytes);
	store->may_lack_end = status || !volume->is_closed;
	if (status)
		return status;
	volume->size += buffer_size(&bytes);
	volume->chunks += chunks;
	buffer_deinit(&volume->waiting);
	return 0;
}

bool calendar_was_set(const struct origin *then, const struct origin *now)
{
	return llabs((s64)(now->boot_unix_ns - then->boot_unix_ns)) > (s64)NSEC_PER_SEC;
}

bool origin_redate(struct origin *origin, const struct origin *now)
{
	if (origin->features & ORIGIN_SYNCHRONISED)
		return false;
	origin->start_unix_ns += now->boot_unix_ns - origin->boot_unix_ns;
	origin->boot_unix_ns = now->boot_unix_ns;
	return true;
}

/* Every chunk holds the origin, as its first section. */
static int copy_chunks(struct scanner *scanner, const struct origin *origin, int fd)
{
	struct buffer chunk __cleanup(buffer_deinit) = {};
	const struct chunk_header *header = &scanner->header;
	int found;

	for (; (found = scanner_find(scanner)) > 0; scanner_leave(scanner)) {
		struct cursor rest = cursor_of(scanner->payload, header->size);

		if (header->kind == CHUNK_EVENTS) {
			cursor_number(&rest);
			cursor_bytes(&rest);
		}
		chunk.at = chunk.start;
		if (chunk_build(&chunk, header->kind, header->sequence, origin, rest.at,
				cursor_left(&rest)) ||
		    write_whole(fd, chunk.start, buffer_size(&chunk)))
			return -1;
	}
	return found;
}

/* @age counts files from the newest, since making room moves them. */
static int rewrite(struct store *store, size_t age, struct scanner *scanner,
		   const struct origin *origin)
{
	char *name __free = folder_name_for(origin);
	int fd __closed = -1;
	struct stored *file;

	/* Better a moment above the limit than a file with wrong times. */
	if (make_room(store, room_for(scanner->reader->size + BLOCK_BYTES), origin->number) < 0)
		return -1;
	file = &store->files.items[store->files.count - 1 - age];
	fd = open_draft(store);
	if (fd < 0 || copy_chunks(scanner, origin, fd))
		return discard_draft(store);
	if (publish_draft(store, fd, file->name))
		return -1;
	resize_file(store, file, lseek(fd, 0, SEEK_END));
	if (renameat(store->fd, file->name, store->fd, name))
		return fail_to_write(store);
	fsync(store->fd);
	free(file->name);
	file->name = take(name);
	return 0;
}

int store_redate(struct store *store, const struct origin *now)
{
	if (open_folder(store))
		return -1;
	for (size_t age = 0; age < store->files.count; age++) {
		const struct stored *file = &store->files.items[store->files.count - 1 - age];
		struct scanner scanner __cleanup(scanner_deinit) = {};
		struct origin origin;

		if (!open_own(store, file, &scanner, &origin))
			continue;
		if (!now->boot_id || origin.boot_id != text_intern(now->boot_id))
			break;
		if (!calendar_was_set(&origin, now))
			continue;
		if (!origin_redate(&origin, now))
			break;
		if (rewrite(store, age, &scanner, &origin))
			return -1;
	}
	return 0;
}
