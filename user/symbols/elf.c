// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>

#include "base/text.h"

#define MAX_MINI_DEBUG_BYTES (64 << 20)
#define MAX_ID_BYTES 32

DEFINE_SCOPED(Elf *, elf_end)

char *build_id_format(const u8 *bytes, size_t size)
{
	char *text = xcalloc(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

/* By its header rather than from note to note, as a raw Image has no table of its notes. */
const char *build_id_find(const void *bytes, size_t size, const char *wanted)
{
	static const char type_and_name[] = "\3\0\0\0" ELF_NOTE_GNU;
	const u8 *end = (const u8 *)bytes + size, *id = bytes;

	while ((id = memmem(id, end - id, type_and_name, sizeof(type_and_name)))) {
		char *text __free = NULL;
		Elf32_Nhdr note;

		id += sizeof(type_and_name);
		if ((size_t)(id - (const u8 *)bytes) < sizeof(note) + sizeof(ELF_NOTE_GNU))
			continue;
		memcpy(&note, id - sizeof(ELF_NOTE_GNU) - sizeof(note), sizeof(note));
		if (note.n_namesz != sizeof(ELF_NOTE_GNU) || note.n_descsz > MAX_ID_BYTES ||
		    note.n_descsz > (size_t)(end - id))
			continue;
		text = build_id_format(id, note.n_descsz);
		if (!wanted || !strcmp(text, wanted))
			return text_intern(text);
	}
	return "";
}

static void read_segments(struct elf_file *file, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_filesz)
			*vector_add(&file->segments) = (struct elf_segment){
				.address = header.p_vaddr,
				.offset = header.p_offset,
				.size = header.p_filesz,
				.executable = header.p_flags & PF_X,
			};
}

/* A library's public name is often a weak alias of its own, as write is of __write. */
static u8 rank_of(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	int binding = GELF_ST_BIND(symbol->st_info);
	u8 rank = binding == STB_LOCAL ? RANK_LOCAL : RANK_GLOBAL;

	if (file->as_kallsyms)
		return binding == STB_WEAK ? RANK_WEAK : rank;
	return *name == '_' ? RANK_INTERNAL + rank : rank;
}

static void add_symbol(struct elf_file *file, Elf *elf, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	/* The lowest bit marks Thumb code. */
	u64 start = symbol->st_value & ~UINT64_C(1), end;
	GElf_Shdr section;

	if (!strcmp(name, "_text"))
		file->text = start;
	if (!strcmp(name, "_stext"))
		file->stext = start;
	/* "$x" and "$d" only tell code from data. */
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    strchr("$.", *name))
		return;
	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	if (file->relocatable)
		start += section.sh_addr;
	end = symbol->st_size ? start + symbol->st_size : section.sh_addr + section.sh_size;
	if (end > start)
		symtab_add(&file->functions, name,
			   (struct symtab_entry){ .offset = start,
						  .size = min(end - start, (u64)UINT32_MAX),
						  .rank = rank_of(file, symbol, name),
						  .is_label = !symbol->st_size });
}

static void read_symbols(struct elf_file *file, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 1; gelf_getsym(data, i, &symbol); i++)
			add_symbol(file, elf, &symbol,
				   elf_strptr(elf, header.sh_link, symbol.st_name) ?: "");
	}
}

static Elf_Data *find_section(Elf *elf, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    !strcmp(name, elf_strptr(elf, names, header.sh_name) ?: ""))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

/* Android and Fedora strip their programs, but leave the symbols in an xz-packed ELF file. */
static void read_mini_debug_symbols(struct elf_file *file, Elf *elf)
{
	Elf_Data *packed = find_section(elf, ".gnu_debugdata");
	u64 memory_limit = 2 * MAX_MINI_DEBUG_BYTES;
	size_t consumed = 0, size = 0;
	u8 *bytes __free = NULL;
	Elf *inner __scoped(elf_end) = NULL;

	if (!packed || !packed->d_buf)
		return;
	bytes = xmalloc(MAX_MINI_DEBUG_BYTES);
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &consumed,
				      packed->d_size, bytes, &size,
				      MAX_MINI_DEBUG_BYTES) != LZMA_OK)
		return;
	inner = elf_memory((char *)bytes, size);
	read_symbols(file, inner);
}

struct elf_file *elf_file_create(Elf *elf, bool as_kallsyms)
{
	struct elf_file *file;
	char *build_id __free = NULL;
	const void *bytes = NULL;
	GElf_Ehdr header;
	ssize_t size;

	if (!gelf_getehdr(elf, &header))
		return NULL;
	size = dwelf_elf_gnu_build_id(elf, &bytes);
	build_id = build_id_format(bytes, max(size, 0));
	file = xcalloc(1, sizeof(*file));
	file->relocatable = header.e_type == ET_REL;
	file->as_kallsyms = as_kallsyms;
	file->build_id = text_intern(build_id);
	read_segments(file, elf);
	read_symbols(file, elf);
	read_mini_debug_symbols(file, elf);
	return file;
}

struct elf_file *elf_file_read(int fd)
{
	Elf *elf __scoped(elf_end) = NULL;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	return elf_file_create(elf, false);
}

void elf_file_destroy(struct elf_file *file)
{
	free(file->segments.items);
	symtab_clear(&file->functions);
	free(file);
}

bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address)
{
	vector_for_each(segment, &file->segments) {
		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}
