// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "symbols/twins.h"

#define MAX_MINI_DEBUG_BYTES (64 << 20)

/* A label has no size, and names code only where no function does. */
#define RANK_LABEL 4

DEFINE_SCOPED(Elf *, elf_end)

char *build_id_format(const u8 *bytes, size_t size)
{
	char *text = xcalloc(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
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

static void add_symbol(struct elf_file *file, Elf *elf, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	/* The lowest bit marks Thumb code. */
	u64 start = symbol->st_value & ~UINT64_C(1);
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
	*vector_add(&file->functions) = (struct elf_function){
		.start = start,
		.end = symbol->st_size ? start + symbol->st_size :
					 section.sh_addr + section.sh_size,
		.name = arena_strndup(&file->names, name, strlen(name)),
		.rank = (symbol->st_size ? 0 : RANK_LABEL) + 2 * (*name == '_') +
			(binding == STB_LOCAL),
	};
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

static int by_start_and_rank(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->rank, b->rank) ?: strcmp(a->name, b->name);
}

/* Drops aliases and the labels inside functions, and ends each function at the next. */
static void order_functions(struct elf_file *file)
{
	struct elf_function *kept = NULL;

	vector_sort(&file->functions, by_start_and_rank);
	vector_for_each(function, &file->functions) {
		if (function->end <= function->start)
			continue;
		if (kept && function->start < kept->end) {
			if (function->start == kept->start ||
			    (function->rank >= RANK_LABEL && kept->rank < RANK_LABEL))
				continue;
			kept->end = function->start;
		}
		kept = kept ? kept + 1 : file->functions.items;
		*kept = *function;
	}
	file->functions.count = kept ? kept + 1 - file->functions.items : 0;
}

static void number_twins(struct elf_file *file)
{
	size_t count = file->functions.count;
	const char **names __free = xcalloc(count, sizeof(*names));
	u16 *numbers __free = NULL;

	for (size_t i = 0; i < count; i++)
		names[i] = file->functions.items[i].name;
	numbers = twins_number(names, count);
	for (size_t i = 0; i < count; i++)
		file->functions.items[i].twin = numbers[i];
}

struct elf_file *elf_file_read(int fd)
{
	Elf *elf __scoped(elf_end) = NULL;
	struct elf_file *file;
	const void *build_id;
	GElf_Ehdr header;
	ssize_t size;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header))
		return NULL;
	file = xcalloc(1, sizeof(*file));
	file->relocatable = header.e_type == ET_REL;
	size = dwelf_elf_gnu_build_id(elf, &build_id);
	if (size > 0)
		file->build_id = build_id_format(build_id, size);
	read_segments(file, elf);
	read_symbols(file, elf);
	read_mini_debug_symbols(file, elf);
	order_functions(file);
	number_twins(file);
	return file;
}

void elf_file_destroy(struct elf_file *file)
{
	free(file->build_id);
	free(file->segments.items);
	free(file->functions.items);
	arena_clear(&file->names);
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

const struct elf_function *elf_file_find(const struct elf_file *file, u64 address, u64 *start,
					 u64 *end)
{
	const struct elf_function *functions = file->functions.items;
	size_t next = vector_partition(function, &file->functions, function->end <= address);

	if (next < file->functions.count && functions[next].start <= address) {
		*start = functions[next].start;
		*end = functions[next].end;
		return &functions[next];
	}
	*start = next ? functions[next - 1].end : 0;
	*end = next < file->functions.count ? functions[next].start : UINT64_MAX;
	return NULL;
}
