// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"

static bool lies_below(const char *path, const char *root)
{
	return !strcmp(root, "/") || (text_starts_with(path, root) && path[strlen(root)] == '/');
}

int folder_open(const char *folder, const char *name, u64 *size)
{
	char *joined __free = xasprintf("%s/%s", folder, name);
	char *root __free = realpath(folder, NULL);
	char *path __free = root ? realpath(joined, NULL) : NULL;
	struct stat status;
	int fd;

	if (!path || stat(path, &status))
		return fail("%s", errno == ENOENT ? "not found" : strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail("not a regular file");
	if (!lies_below(path, root))
		return fail("leads outside %s", folder);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return fail("%s", strerror(errno));
	output_protect_input(fd);
	*size = status.st_size;
	return fd;
}

bool folder_has(const char *folder, const char *name)
{
	char *path __free = xasprintf("%s/%s", folder, name);
	struct stat status;

	return !lstat(path, &status);
}

struct code_file *code_files_get(struct code_files *files, const char *folder, const char *name)
{
	char *key __free = xasprintf("%s\n%s", folder, name);
	bool added;
	struct code_file *file =
		table_intern(&files->by_name, key, strlen(key), sizeof(*file), &added);

	if (added) {
		file->name = (const char *)table_key(file) + strlen(folder) + 1;
		file->folder = folder;
		file->fd = -1;
		*vector_add(&files->all) = file;
	}
	return file;
}

struct mapping code_files_map(struct code_files *files, struct code_file *file, u64 offset,
			      u64 size, u64 address)
{
	u64 room = UINT64_MAX - max(address, offset);
	u64 key[] = { (uintptr_t)file, offset, size < room ? size : room };
	struct code_part *part = table_intern(&files->parts, key, sizeof(key), sizeof(*part), NULL);

	part->file = file;
	part->offset = offset;
	part->size = key[2];
	return (struct mapping){ address, address + part->size, address, part };
}

static void code_file_unload(struct code_file *file)
{
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	if (file->elf)
		elf_file_destroy(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	file->bytes = NULL;
	file->size = 0;
	file->elf = NULL;
	file->fd = -1;
}

void code_files_clear(struct code_files *files)
{
	vector_for_each(file, &files->all)
		code_file_unload(*file);
	free(files->all.items);
	table_clear(&files->parts);
	table_clear(&files->by_name);
}

static int code_file_open(struct code_file *file)
{
	const char *name = file->name;
	void *bytes;
	u64 size;

	/* People copy the few programs they care about into one folder, without their paths. */
	if (*name == '/' && !folder_has(file->folder, name))
		name = basename(name);
	file->fd = folder_open(file->folder, name, &size);
	if (file->fd < 0)
		return -1;
	if (!size || size != (size_t)size)
		return fail(size ? "too large" : "empty");
	bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	if (bytes == MAP_FAILED)
		return fail("%s", strerror(errno));
	file->bytes = bytes;
	file->size = size;
	file->elf = elf_file_read(file->fd);
	return 0;
}

/* perf pads a short id with zeroes, and cuts a long one. No id at all is like any. */
static bool same_build_id(const char *a, const char *b)
{
	return !strncmp(a, b, min(strlen(a), strlen(b)));
}

/* The wrong code would decode to a history that looks right, and is not. */
static int code_file_check(const struct code_file *file)
{
	const struct elf_file *elf = file->elf;

	if (elf && elf->relocatable)
		return fail("a module's file is not the code that ran; record with --kcore");
	if (elf && file->build_id && !same_build_id(elf->build_id, file->build_id))
		return fail("has build id %s, but %s ran", elf->build_id, file->build_id);
	return 0;
}

bool code_file_load(struct code_file *file)
{
	if (!file->tried && (code_file_open(file) || code_file_check(file))) {
		file->problem = file->hint ?: text_intern(error_message());
		code_file_unload(file);
	}
	file->tried = true;
	return !file->problem;
}

const u8 *mapping_bytes(const struct mapping *mapping, u64 address, u64 *size)
{
	struct code_file *file = mapping->part->file;
	u64 offset = mapping->part->offset + (address - mapping->base);

	*size = 0;
	if (!code_file_load(file) || offset >= file->size)
		return NULL;
	*size = min(mapping->end - address, file->size - offset);
	return file->bytes + offset;
}

bool mapping_link_address(const struct mapping *mapping, u64 address, u64 *link_address)
{
	const struct code_part *part = mapping->part;

	return part->file->elf &&
	       elf_file_address(part->file->elf, part->offset + (address - mapping->base),
				link_address);
}
