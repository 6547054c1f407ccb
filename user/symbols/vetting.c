// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/vetting.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/units.h"
#include "symbols/elf_reader.h"
#include "symbols/unpack.h"
#include "symbols/untrusted.h"

/* A copy is safe even from a careless cp, but a vmlinux can be larger than a Pi's memory. */
#define MAX_NEEDLESS_COPY_BYTES (32 << 20)

bool file_has_build_id(int fd, const char *build_id)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = elf_reader_create(fd);

	return elf && *build_id && !strcmp(elf_reader_build_id(elf), build_id);
}

bool file_may_have_dwarf(int fd)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = elf_reader_create(fd);

	if (!elf)
		return false;
	vector_for_each(section, &elf->sections)
		if (section->sh_flags & SHF_COMPRESSED)
			return true;
	return elf_reader_section(elf, ".debug_info") || elf_reader_section(elf, ".zdebug_info");
}

bool file_is_relocatable(int fd)
{
	u16 type;

	return read_at(fd, &type, sizeof(type), offsetof(Elf64_Ehdr, e_type)) &&
	       le16toh(type) == ET_REL;
}

/* 0 if it is not compressed. */
static u64 expanded_size(struct elf_reader *elf, const Elf64_Shdr *section)
{
	union {
		Elf32_Chdr narrow;
		Elf64_Chdr wide;
		struct __attribute__((packed)) {
			char magic[4];
			u64 size;
		} gnu;
	} header = {};

	elf_reader_read(elf, section->sh_offset, &header,
			min(section->sh_size, (u64)sizeof(header)));
	if (section->sh_flags & SHF_COMPRESSED)
		return elf->is_64 ? header.wide.ch_size : header.narrow.ch_size;
	return memcmp(header.gnu.magic, "ZLIB", 4) ? 0 : be64toh(header.gnu.size);
}

static bool take_room(u64 *room, u64 bytes)
{
	if (bytes > *room)
		return false;
	*room -= bytes;
	return true;
}

static bool sections_fit(int fd, u64 *room)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = elf_reader_create(fd);

	if (!elf || !elf->sections.count)
		return false;
	vector_for_each(section, &elf->sections)
		if (!take_room(room, expanded_size(elf, section)))
			return false;
	return true;
}

static int copy_file(int fd, off_t size)
{
	int copy __closed = memfd_create("debug", MFD_CLOEXEC);

	for (off_t at = 0; at < size;)
		if (sendfile(copy, fd, &at, size - at) <= 0)
			return -1;
	return take_fd(&copy);
}

/* Root, we, and whoever ran us through sudo. */
static bool is_ours(const struct stat *file)
{
	const char *asker = getenv("SUDO_UID");
	u64 uid;

	if (file->st_mode & S_IWOTH)
		return false;
	return !file->st_uid || file->st_uid == geteuid() ||
	       (asker && !parse_number(asker, 0, INT32_MAX, &uid) && file->st_uid == uid);
}

int vet_for_libdw(int fd, u64 *room)
{
	int steady __closed = -1;
	struct stat about;
	u64 left = *room;

	if (fstat(fd, &about))
		return -1;
	if (about.st_size > MAX_NEEDLESS_COPY_BYTES && is_ours(&about))
		steady = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	else if (take_room(&left, about.st_size))
		steady = copy_file(fd, about.st_size);
	if (steady < 0 || !sections_fit(steady, &left))
		return -1;
	*room = left;
	return take_fd(&steady);
}

int vet_unpack(int fd, u64 room)
{
	struct unpacked *file __scoped(unpacked_destroy) = NULL;
	struct stat about;

	if (fstat(fd, &about) || (u64)about.st_size > room)
		return -1;
	file = unpacked_create_from(copy_file(fd, about.st_size), room);
	if (!file)
		return -1;
	/* So that it is trusted no more than the original. Only root can, and only root need. */
	(void)!fchown(file->fd, about.st_uid, -1);
	return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}
