// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "symbols/elf.h"

#define MAX_SECTION_NAME_BYTES (64 << 10)
#define MAX_NOTE_BYTES 4096

static bool is_inside(const struct elf_reader *elf, u64 offset, u64 size)
{
	return offset <= elf->size && size <= elf->size - offset;
}

bool elf_reader_read(struct elf_reader *elf, u64 offset, void *bytes, u64 size)
{
	if (!is_inside(elf, offset, size) || size > ELF_MAX_READ_BYTES - elf->read_bytes)
		return false;
	elf->read_bytes += size;
	if (!elf->memory)
		return read_at(elf->fd, bytes, size, offset);
	memcpy(bytes, elf->memory + offset, size);
	return true;
}

void *elf_reader_copy(struct elf_reader *elf, u64 offset, u64 size)
{
	char *bytes __free = NULL;

	if (!is_inside(elf, offset, size) || size > ELF_MAX_PART_BYTES)
		return NULL;
	bytes = xmalloc(size + 1);
	bytes[size] = '\0';
	return elf_reader_read(elf, offset, bytes, size) ? take(bytes) : NULL;
}

bool elf_reader_offset(const struct elf_reader *elf, u64 address, u64 *offset, u64 *left)
{
	vector_for_each(segment, &elf->segments) {
		u64 at = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && at < segment->p_filesz) {
			*offset = segment->p_offset + at;
			*left = segment->p_filesz - at;
			return true;
		}
	}
	return false;
}

const Elf64_Shdr *elf_reader_section_at(const struct elf_reader *elf, size_t index)
{
	const Elf64_Shdr *section;

	if (index >= elf->sections.count)
		return NULL;
	section = &elf->sections.items[index];
	if (section->sh_type == SHT_NULL || section->sh_type == SHT_NOBITS ||
	    section->sh_flags & SHF_COMPRESSED)
		return NULL;
	return is_inside(elf, section->sh_offset, section->sh_size) ? section : NULL;
}

const Elf64_Shdr *elf_reader_section(const struct elf_reader *elf, const char *name)
{
	vector_for_each(section, &elf->sections)
		if (section->sh_name < elf->names_size &&
		    !strcmp(elf->names + section->sh_name, name))
			return elf_reader_section_at(elf, section - elf->sections.items);
	return NULL;
}

const Elf64_Shdr *elf_reader_section_of_type(const struct elf_reader *elf, u32 type)
{
	vector_for_each(section, &elf->sections)
		if (section->sh_type == type)
			return elf_reader_section_at(elf, section - elf->sections.items);
	return NULL;
}

void *elf_reader_contents(struct elf_reader *elf, const Elf64_Shdr *section)
{
	return section ? elf_reader_copy(elf, section->sh_offset, section->sh_size) : NULL;
}

static const char *build_id_in(struct elf_reader *elf, u64 offset, u64 size)
{
	u8 notes[MAX_NOTE_BYTES];

	size = min(size, sizeof(notes));
	return elf_reader_read(elf, offset, notes, size) ? build_id_find(notes, size, NULL) : "";
}

const char *elf_reader_build_id(struct elf_reader *elf)
{
	const Elf64_Shdr *section = elf_reader_section(elf, ".note.gnu.build-id");
	const char *id = section ? build_id_in(elf, section->sh_offset, section->sh_size) : "";

	vector_for_each(segment, &elf->segments)
		if (!*id && segment->p_type == PT_NOTE)
			id = build_id_in(elf, segment->p_offset, segment->p_filesz);
	return id;
}

static bool read_entry(struct elf_table *table, u64 index, void *entry, size_t size)
{
	const Elf64_Shdr *section = table->section;
	u64 at = index * size;

	if (!section || at + size > min(section->sh_size, (u64)ELF_MAX_PART_BYTES))
		return false;
	if (at < table->start || at + size > table->start + table->size) {
		/* To read ahead pays only when entries are taken in order. */
		bool is_next = at >= table->start && at <= table->start + table->size;

		table->start = at;
		table->size = is_next ? min(section->sh_size - at, sizeof(table->piece)) : size;
		if (!elf_reader_read(table->elf, section->sh_offset + at, table->piece,
				     table->size)) {
			table->size = 0;
			return false;
		}
	}
	memcpy(entry, table->piece + (at - table->start), size);
	return true;
}

bool elf_table_symbol(struct elf_table *table, u64 index, Elf64_Sym *symbol)
{
	Elf32_Sym narrow;

	if (table->elf->is_64)
		return read_entry(table, index, symbol, sizeof(*symbol));
	if (!read_entry(table, index, &narrow, sizeof(narrow)))
		return false;
	*symbol = (Elf64_Sym){ .st_name = narrow.st_name,
			       .st_info = narrow.st_info,
			       .st_shndx = narrow.st_shndx,
			       .st_value = narrow.st_value,
			       .st_size = narrow.st_size };
	return true;
}

bool elf_table_relocation(struct elf_table *table, u64 index, Elf64_Rela *relocation)
{
	Elf32_Rel narrow;

	/* arm64 has only the one kind, and 32-bit ARM only the other. */
	if (table->elf->is_64)
		return read_entry(table, index, relocation, sizeof(*relocation));
	if (!read_entry(table, index, &narrow, sizeof(narrow)))
		return false;
	*relocation = (Elf64_Rela){ .r_offset = narrow.r_offset,
				    .r_info = ELF64_R_INFO(ELF32_R_SYM(narrow.r_info),
							   ELF32_R_TYPE(narrow.r_info)) };
	return true;
}

bool elf_table_version(struct elf_table *table, u64 index, Elf64_Versym *version)
{
	return read_entry(table, index, version, sizeof(*version));
}

static Elf64_Phdr widen_segment(const Elf32_Phdr *narrow)
{
	return (Elf64_Phdr){ .p_type = narrow->p_type,
			     .p_flags = narrow->p_flags,
			     .p_offset = narrow->p_offset,
			     .p_vaddr = narrow->p_vaddr,
			     .p_filesz = narrow->p_filesz };
}

static Elf64_Shdr widen_section(const Elf32_Shdr *narrow)
{
	return (Elf64_Shdr){ .sh_name = narrow->sh_name,
			     .sh_type = narrow->sh_type,
			     .sh_flags = narrow->sh_flags,
			     .sh_addr = narrow->sh_addr,
			     .sh_offset = narrow->sh_offset,
			     .sh_size = narrow->sh_size,
			     .sh_link = narrow->sh_link };
}

static bool read_header(struct elf_reader *elf, Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	if (!elf_reader_read(elf, 0, header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	elf->machine = header->e_machine;
	elf->is_64 = header->e_ident[EI_CLASS] == ELFCLASS64;
	if (elf->is_64)
		return true;
	memcpy(&narrow, header, sizeof(narrow));
	*header = (Elf64_Ehdr){ .e_phoff = narrow.e_phoff,
				.e_shoff = narrow.e_shoff,
				.e_phnum = narrow.e_phnum,
				.e_shnum = narrow.e_shnum,
				.e_shstrndx = narrow.e_shstrndx };
	return narrow.e_ident[EI_CLASS] == ELFCLASS32;
}

static bool read_segments(struct elf_reader *elf, u64 offset, size_t count)
{
	size_t size = elf->is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	void *table __free = NULL;

	if (count <= ELF_MAX_SEGMENTS)
		table = elf_reader_copy(elf, offset, count * size);
	for (size_t i = 0; table && i < count; i++)
		*vector_add(&elf->segments) = elf->is_64 ? ((Elf64_Phdr *)table)[i] :
							   widen_segment((Elf32_Phdr *)table + i);
	return table != NULL;
}

static void read_sections(struct elf_reader *elf, u64 offset, size_t count)
{
	size_t size = elf->is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	void *table __free = NULL;

	if (count <= ELF_MAX_SECTIONS)
		table = elf_reader_copy(elf, offset, count * size);
	for (size_t i = 0; table && i < count; i++)
		*vector_add(&elf->sections) = elf->is_64 ? ((Elf64_Shdr *)table)[i] :
							   widen_section((Elf32_Shdr *)table + i);
}

static struct elf_reader *create(int fd, const void *memory, u64 size)
{
	struct elf_reader *elf __scoped(elf_reader_destroy) = xcalloc(1, sizeof(*elf));
	const Elf64_Shdr *names;
	Elf64_Ehdr header;

	elf->fd = fd;
	elf->memory = memory;
	elf->size = size;
	if (!read_header(elf, &header) || !read_segments(elf, header.e_phoff, header.e_phnum))
		return NULL;
	read_sections(elf, header.e_shoff, header.e_shnum);
	names = elf_reader_section_at(elf, header.e_shstrndx);
	if (names && names->sh_size <= MAX_SECTION_NAME_BYTES) {
		elf->names = elf_reader_contents(elf, names);
		elf->names_size = elf->names ? names->sh_size : 0;
	}
	return take(elf);
}

struct elf_reader *elf_reader_create(int fd)
{
	struct stat about;

	if (fstat(fd, &about) || !S_ISREG(about.st_mode))
		return NULL;
	return create(fd, NULL, about.st_size);
}

struct elf_reader *elf_reader_create_in_memory(const void *memory, size_t size)
{
	return create(-1, memory, size);
}

void elf_reader_destroy(struct elf_reader *elf)
{
	free(elf->segments.items);
	free(elf->sections.items);
	free(elf->names);
	free(elf);
}
