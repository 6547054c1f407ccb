// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/volume.h"

#include <fcntl.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "history/folder.h"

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
	struct stored *file = store_file(store, 0);
	struct scanner scanner __cleanup(scanner_deinit) = {};
	struct buffer end __cleanup(buffer_deinit) = {};
	struct chunk_header last = {};
	struct origin origin;
	int fd __closed = -1, found;
	u64 whole = 0;

	if (!store_read_own(store, file, &scanner, &origin))
		return;
	while ((found = scanner_find(&scanner)) > 0) {
		last = scanner.header;
		scanner_leave(&scanner);
		whole = scanner.offset;
	}
	if (found || last.kind == CHUNK_END)
		return;
	chunk_build(&end, CHUNK_END, last.sequence + 1, NULL, NULL, 0);
	if (store_make_room(store, BLOCK_BYTES, file->number))
		return;
	file = store_file(store, 0);
	fd = open_to_append(store, file);
	if (fd < 0 || append_at(fd, whole, &end))
		return;
	store_resize(store, file, whole + buffer_size(&end));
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

static int prepare_for_new(struct store *store, struct origin *origin)
{
	if (store_refresh(store))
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
	int status = store_make_room(store, store_room_for(buffer_size(bytes)), origin->number);

	if (status)
		return status;
	if (store_create_file(store, name, bytes->start, buffer_size(bytes)))
		return -1;
	store_add(store, take(name), origin->number, buffer_size(bytes));
	return 0;
}

/* The rest of a file is of no use without its start, which holds the symbols. */
static int fail_gone(const struct store *store)
{
	fail("the newest file in %s was removed or cut, and the samples for it are lost",
	     store->path);
	return STORE_NEVER;
}

static int write_more(struct store *store, const struct volume *volume, const struct buffer *bytes)
{
	struct stored *file = store_file(store, 0);
	u64 size = volume->size + buffer_size(bytes);
	int fd __closed = -1, status;

	if (!file || volume->origin.history != store->history ||
	    file->number != volume->origin.number)
		return fail_gone(store);
	fd = open_to_append(store, file);
	if (fd < 0 && errno != ENOENT)
		return store_fail(store);
	if (lseek(fd, 0, SEEK_END) < (off_t)volume->size)
		return fail_gone(store);
	status = store_make_room(
		store, store_room_for(size) - min(store_room_for(size), file->bytes), file->number);
	if (status)
		return status;
	if (append_at(fd, volume->size, bytes))
		return store_fail(store);
	store_resize(store, store_file(store, 0), size);
	return 0;
}

int volume_write(struct store *store, struct volume *volume)
{
	struct buffer bytes __cleanup(buffer_deinit) = {};
	int chunks, status;

	if (!buffer_size(&volume->waiting) && !(volume->is_closed && volume->size))
		return 0;
	if (store_open(store) || (!volume->size && prepare_for_new(store, &volume->origin)))
		return -1;
	chunks = build_chunks(volume, &bytes);
	if (chunks < 0)
		return STORE_NEVER;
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
