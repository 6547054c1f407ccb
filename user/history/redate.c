// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/redate.h"

#include <stdio.h>

#include "base/descriptor.h"
#include "base/text.h"
#include "history/folder.h"

bool calendar_was_set(const struct origin *then, const struct origin *now)
{
	return llabs((s64)(now->boot_unix_ns - then->boot_unix_ns)) > (s64)NSEC_PER_SEC;
}

bool redate_origin(struct origin *origin, const struct origin *now)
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
	if (store_make_room(store, store_room_for(scanner->reader->size + BLOCK_BYTES),
			    origin->number) < 0)
		return -1;
	file = store_file(store, age);
	fd = store_open_draft(store);
	if (fd < 0 || copy_chunks(scanner, origin, fd))
		return store_discard_draft(store);
	if (store_publish_draft(store, fd, file->name))
		return -1;
	store_resize(store, file, lseek(fd, 0, SEEK_END));
	if (renameat(store->fd, file->name, store->fd, name))
		return store_fail(store);
	fsync(store->fd);
	free(file->name);
	file->name = take(name);
	return 0;
}

int redate_files(struct store *store, const struct origin *now)
{
	if (store_open(store))
		return -1;
	for (size_t age = 0; age < store->files.count; age++) {
		const struct stored *file = store_file(store, age);
		struct scanner scanner __cleanup(scanner_deinit) = {};
		struct origin origin;

		if (!store_read_own(store, file, &scanner, &origin))
			continue;
		if (!now->boot_id || origin.boot_id != text_intern(now->boot_id))
			break;
		if (!calendar_was_set(&origin, now))
			continue;
		if (!redate_origin(&origin, now))
			break;
		if (rewrite(store, age, &scanner, &origin))
			return -1;
	}
	return 0;
}
