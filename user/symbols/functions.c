// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/functions.h"

#include <lzma.h>

#include "event/demangle.h"
#include "symbols/go_table.h"

/* Of .gnu_debugdata unpacked, and of xz's own memory, which is 65 MiB for its highest preset. */
#define MAX_MINI_DEBUG_BYTES (32 << 20)
#define MAX_XZ_BYTES (72 << 20)
#define VERSION_HIDDEN 0x8000

/* What makes one of several names for an address the worse choice, the least first. */
enum flaw {
	FLAW_WEAK = 1 << 0,
	FLAW_LOCAL = 1 << 1,
	FLAW_NO_IFUNC = 1 << 2, /* as a resolver's own name; PLT stubs want the other */
	FLAW_INTERNAL = 1 << 3, /* as __write */
	FLAW_OBSOLETE = 1 << 4, /* as cfree */
};

struct collector {
	struct symtab *functions;
	const struct eh_frame *frames;
	struct go_text go;
};

struct candidate {
	Elf64_Sym symbol;
	char name[MANGLED_MAX_BYTES + 1];
	bool is_obsolete;
	bool has_unnamed_neighbours; /* its table is known to leave functions out */
};

static u8 rank_of(const struct candidate *candidate)
{
	u8 info = candidate->symbol.st_info;

	return (ELF64_ST_BIND(info) == STB_WEAK ? FLAW_WEAK : 0) |
	       (ELF64_ST_BIND(info) == STB_LOCAL ? FLAW_LOCAL : 0) |
	       (ELF64_ST_TYPE(info) != STT_GNU_IFUNC ? FLAW_NO_IFUNC : 0) |
	       (*candidate->name == '_' ? FLAW_INTERNAL : 0) |
	       (candidate->is_obsolete ? FLAW_OBSOLETE : 0);
}

/* A symbol without a size never reaches into another FDE, nor out of its own. */
static u64 label_size(const struct collector *collector, const struct candidate *label, u64 address)
{
	u64 start, end;
	bool starts_fde =
		eh_frame_bounds(collector->frames, address, &start, &end) && start == address;

	return starts_fde || !label->has_unnamed_neighbours ? end - address : 0;
}

static void add_function(const struct collector *collector, const struct elf_reader *elf,
			 const struct candidate *candidate)
{
	const Elf64_Sym *symbol = &candidate->symbol;
	const Elf64_Shdr *section = &elf->sections.items[symbol->st_shndx];
	/* The lowest bit marks Thumb code. */
	u64 start = symbol->st_value - (elf->machine == EM_ARM ? symbol->st_value & 1 : 0), size;
	struct symtab_entry entry = { .offset = start,
				      .rank = rank_of(candidate),
				      .is_label = !symbol->st_size };

	/* "$x" and "$d" only tell code from data. */
	if (strchr("$.", *candidate->name) || start - section->sh_addr >= section->sh_size ||
	    (start >= collector->go.start && start < collector->go.end))
		return;
	size = symbol->st_size ?: label_size(collector, candidate, start);
	size = min(size, section->sh_size - (start - section->sh_addr));
	entry.size = min(size, (u64)UINT32_MAX);
	if (start + entry.size > start)
		symtab_add(collector->functions, candidate->name, entry);
}

static bool is_code(const struct elf_reader *elf, const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       symbol->st_shndx < elf->sections.count &&
	       elf->sections.items[symbol->st_shndx].sh_flags & SHF_EXECINSTR;
}

/* "NAME@@VERSION" is the current one, and "NAME@VERSION" one that is kept for old programs. */
static void set_name(struct candidate *candidate, const char *text)
{
	size_t length = strnlen(text, MANGLED_MAX_BYTES);
	const char *version = memchr(text, '@', length);

	candidate->is_obsolete = version && version[1] != '@';
	*(char *)mempcpy(candidate->name, text, version ? (size_t)(version - text) : length) = '\0';
}

/* Returns whether @elf, which may be NULL, has a table of @type. */
static bool read_table(const struct collector *collector, struct elf_reader *elf, u32 type)
{
	struct elf_table symbols = { .elf = elf }, versions = { .elf = elf };
	struct candidate candidate = { .has_unnamed_neighbours = type == SHT_DYNSYM };
	const Elf64_Shdr *strings;
	char *names __free = NULL;
	Elf64_Versym version;

	symbols.section = elf ? elf_reader_section_of_type(elf, type) : NULL;
	if (!symbols.section)
		return false;
	strings = elf_reader_section_at(elf, symbols.section->sh_link);
	names = elf_reader_contents(elf, strings);
	if (!names)
		return false;
	if (type == SHT_DYNSYM)
		versions.section = elf_reader_section_of_type(elf, SHT_GNU_versym);
	for (u64 i = 0; elf_table_symbol(&symbols, i, &candidate.symbol); i++) {
		bool is_hidden =
			elf_table_version(&versions, i, &version) && version & VERSION_HIDDEN;

		if (!is_code(elf, &candidate.symbol) ||
		    candidate.symbol.st_name >= strings->sh_size)
			continue;
		if (symtab_is_full(collector->functions))
			break;
		set_name(&candidate, names + candidate.symbol.st_name);
		candidate.is_obsolete |= is_hidden;
		add_function(collector, elf, &candidate);
	}
	return true;
}

/* Android and Fedora strip their programs, but leave the symbols in an xz-packed ELF file. */
static void read_mini_debug_file(const struct collector *collector, struct elf_reader *elf)
{
	const Elf64_Shdr *section = elf_reader_section(elf, ".gnu_debugdata");
	u8 *packed __free = elf_reader_contents(elf, section), *bytes __free = NULL;
	struct elf_reader *inner __scoped(elf_reader_destroy) = NULL;
	u64 memory_limit = MAX_XZ_BYTES;
	size_t consumed = 0, size = 0;

	if (!packed)
		return;
	bytes = xmalloc(MAX_MINI_DEBUG_BYTES);
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed, &consumed, section->sh_size,
				      bytes, &size, MAX_MINI_DEBUG_BYTES) == LZMA_OK)
		inner = elf_reader_create_in_memory(bytes, size);
	read_table(collector, inner, SHT_SYMTAB);
}

void functions_read(struct symtab *functions, struct elf_reader *elf, struct elf_reader *debug,
		    const struct eh_frame *frames)
{
	/* Go's own table goes first, so that stripping a program changes none of those names. */
	struct collector collector = { functions, frames, go_table_read(elf, functions) };

	/* It has a function's wrapper for the other calling convention under the same name. */
	functions->has_no_twins = collector.go.end;
	if (!read_table(&collector, debug, SHT_SYMTAB) && !read_table(&collector, elf, SHT_SYMTAB))
		read_mini_debug_file(&collector, elf);
	read_table(&collector, elf, SHT_DYNSYM);
	symtab_drop_aliases(functions);
}
