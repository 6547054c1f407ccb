// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_file.h"

#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "base/descriptor.h"
#include "symbols/elf_reader.h"
#include "symbols/untrusted.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Of all the files that one search tries. */
#define MAX_CRC_BYTES (256 << 20)
#define CHUNK_BYTES (64 << 10)

struct search {
	struct stat program;
	const char *path, *build_id;
	char link[NAME_MAX + 1]; /* "" if there is none */
	u32 crc;
	u64 crc_bytes;
};

/* A file's name and its NUL, padded to four bytes, and then the CRC. */
static void read_link(struct search *search, struct elf_reader *elf)
{
	const Elf64_Shdr *section = elf_reader_section(elf, ".gnu_debuglink");
	char link[sizeof(search->link) + sizeof(search->crc) + 1] = "";
	size_t crc_at;

	if (!section || section->sh_size >= sizeof(link) ||
	    !elf_reader_read(elf, section->sh_offset, link, section->sh_size))
		return;
	crc_at = (strlen(link) + 4) & ~(size_t)3;
	if (crc_at + sizeof(search->crc) > section->sh_size || strchr(link, '/'))
		return;
	memcpy(search->link, link, crc_at);
	memcpy(&search->crc, link + crc_at, sizeof(search->crc));
}

static bool has_crc(struct search *search, int fd, u64 size)
{
	u8 *chunk __free = xmalloc(CHUNK_BYTES);
	u32 crc = 0;

	if (size > MAX_CRC_BYTES - search->crc_bytes)
		return false;
	search->crc_bytes += size;
	for (u64 at = 0; at < size; at += CHUNK_BYTES) {
		size_t wanted = min(size - at, (u64)CHUNK_BYTES);

		if (!read_at(fd, chunk, wanted, at))
			return false;
		crc = crc32(crc, chunk, wanted);
	}
	return crc == search->crc;
}

static bool matches(struct search *search, int fd, u64 size)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = elf_reader_create(fd);

	if (!elf)
		return false;
	if (*search->build_id)
		return !strcmp(elf_reader_build_id(elf), search->build_id);
	return has_crc(search, fd, size);
}

/* A program chooses where we look, and must not have us show what its owner cannot read. */
static bool may_use(const struct stat *file, const struct stat *program)
{
	if (file->st_dev == program->st_dev && file->st_ino == program->st_ino)
		return false;
	return file->st_mode & S_IROTH || file->st_uid == program->st_uid;
}

static int __printf(3, 4) try_path(struct search *search, int root, const char *format, ...)
{
	char *path __free = NULL;
	int handle __closed = -1, fd __closed = -1;
	struct stat about;
	va_list args;

	va_start(args, format);
	path = xvasprintf(format, args);
	va_end(args);
	handle = untrusted_find(root, path, &about);
	if (handle < 0 || !may_use(&about, &search->program))
		return -1;
	fd = untrusted_open(handle);
	return fd >= 0 && matches(search, fd, about.st_size) ? take_fd(&fd) : -1;
}

/* Where GDB looks. */
static int search_below(struct search *search, int root)
{
	const char *id = search->build_id, *path = search->path, *link = search->link;
	int folder = basename(path) - path, fd = -1;

	if (*id)
		fd = try_path(search, root, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
	if (fd >= 0 || !*link)
		return fd;
	fd = try_path(search, root, "%.*s%s", folder, path, link);
	if (fd < 0)
		fd = try_path(search, root, "%.*s.debug/%s", folder, path, link);
	if (fd < 0)
		fd = try_path(search, root, DEBUG_FOLDER "/%.*s%s", folder, path, link);
	return fd;
}

int debug_file_open(int fd, const char *path, int root)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = elf_reader_create(fd);
	struct search search = { .path = path };
	int found;

	if (!elf || fstat(fd, &search.program))
		return -1;
	search.build_id = elf_reader_build_id(elf);
	read_link(&search, elf);
	found = search_below(&search, root);
	return found < 0 && root != OWN_ROOT ? search_below(&search, OWN_ROOT) : found;
}
