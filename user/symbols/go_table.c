// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/go_table.h"

#include "event/demangle.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_FUNCTIONS (1 << 20)
/* Of places that only start as a table does. */
#define MAX_FALSE_STARTS 16
#define CHUNK_BYTES (32 << 10)

/* What runtime.pcHeader starts with. */
struct mark {
	u32 magic;
	u8 zeroes[2], instruction_bytes, word_bytes;
};

/* The words after that. From HEADER_NAMES on, they are offsets from the table's start. */
enum {
	HEADER_COUNT,
	HEADER_FILE_COUNT,
	HEADER_TEXT,
	HEADER_NAMES,
	HEADER_UNITS,
	HEADER_FILES,
	HEADER_LINES,
	HEADER_FUNCTIONS,
	HEADER_WORDS
};

/* Words of runtime.moduledata. */
#define MODULE_TABLE 0
#define MODULE_TEXT 22

/* One more than there are functions. The records follow them. */
struct entry {
	u32 start, record;
};

struct record {
	u32 start, name;
};

struct table {
	struct elf_reader *elf;
	u64 address, offset;
	u64 header[HEADER_WORDS];
};

static size_t word_bytes(const struct elf_reader *elf)
{
	return elf->is_64 ? 8 : 4;
}

static u64 relocated_value(struct elf_reader *elf, u64 address)
{
	struct elf_table table = { .elf = elf };
	Elf64_Rela relocation;

	table.section = elf_reader_section(elf, ".rela.dyn") ?: elf_reader_section(elf, ".rela");
	for (u64 i = 0; elf_table_relocation(&table, i, &relocation); i++)
		if (relocation.r_offset == address)
			return relocation.r_addend;
	return 0;
}

/* Some linkers leave a position-independent program's pointers to the loader. */
static u64 pointer_at(struct elf_reader *elf, u64 address)
{
	u64 offset, left, value = 0;

	if (!elf_reader_offset(elf, address, &offset, &left) ||
	    !elf_reader_read(elf, offset, &value, word_bytes(elf)))
		return 0;
	return value ?: relocated_value(elf, address);
}

/* Where the functions' offsets count from, or 0. Go 1.26 took that out of the header. */
static u64 text_of(const struct table *table)
{
	struct elf_reader *elf = table->elf;
	const Elf64_Shdr *module = elf_reader_section(elf, ".go.module");
	size_t word = word_bytes(elf);

	if (module && pointer_at(elf, module->sh_addr + MODULE_TABLE * word) == table->address)
		return pointer_at(elf, module->sh_addr + MODULE_TEXT * word);
	return pointer_at(elf, table->address + sizeof(struct mark) + HEADER_TEXT * word);
}

/* "main.cold" would pass for a clone of main(). It gets the dots that Go's assembler writes. */
static void add_function(struct symtab *functions, const char *text, struct symtab_entry entry)
{
	char name[NAME_MAX_BYTES + 1], dotted[2 * sizeof(name)], *end = dotted;
	size_t length = strnlen(text, NAME_MAX_BYTES), base;

	*(char *)mempcpy(name, text, length) = '\0';
	base = symbol_base_length(name);
	end = mempcpy(end, name, base);
	for (size_t i = base; i < length; i++)
		end = name[i] == '.' ? stpcpy(end, "\u00b7") : mempcpy(end, &name[i], 1);
	*end = '\0';
	symtab_add(functions, dotted, entry);
}

/* The entries, and the records up to the last one's name. */
static struct entry *read_entries(const struct table *table, u64 *size)
{
	u64 count = table->header[HEADER_COUNT];
	u64 offset = table->offset + table->header[HEADER_FUNCTIONS];
	struct entry last;

	if (!count || count > MAX_FUNCTIONS ||
	    !elf_reader_read(table->elf, offset + (count - 1) * sizeof(last), &last, sizeof(last)))
		return NULL;
	*size = (u64)last.record + sizeof(struct record);
	return *size > (count + 1) * sizeof(last) ? elf_reader_copy(table->elf, offset, *size) :
						    NULL;
}

static struct go_text read_functions(const struct table *table, struct symtab *functions)
{
	const u64 *header = table->header;
	u64 names_size = header[HEADER_UNITS] - header[HEADER_NAMES], size = 0;
	struct entry *entries __free = read_entries(table, &size);
	u64 text = entries ? text_of(table) : 0;
	struct go_text named = {};
	char *names __free = NULL;

	if (text)
		names = elf_reader_copy(table->elf, table->offset + header[HEADER_NAMES],
					names_size);
	for (u64 i = 0; names && i < header[HEADER_COUNT] && !symtab_is_full(functions); i++) {
		struct symtab_entry entry = { .offset = text + entries[i].start,
					      .size = entries[i + 1].start - entries[i].start };
		struct record record;

		if (entries[i].record > size - sizeof(record) ||
		    entries[i + 1].start < entries[i].start)
			break;
		memcpy(&record, (u8 *)entries + entries[i].record, sizeof(record));
		if (record.start != entries[i].start || record.name >= names_size)
			break;
		if (entry.size && names[record.name])
			add_function(functions, names + record.name, entry);
		named = (struct go_text){ text + entries[0].start, entry.offset + entry.size };
	}
	return named;
}

static struct go_text read_table(struct elf_reader *elf, const Elf64_Shdr *section, u64 at,
				 struct symtab *functions)
{
	struct table table = { elf, section->sh_addr + at, section->sh_offset + at, {} };
	size_t word = word_bytes(elf);
	struct go_text none = {};

	for (size_t i = 0; i < HEADER_WORDS; i++)
		if (!elf_reader_read(elf, table.offset + sizeof(struct mark) + i * word,
				     &table.header[i], word))
			return none;
	return read_functions(&table, functions);
}

static bool is_mark(const struct elf_reader *elf, const u8 *bytes)
{
	struct mark mark;

	memcpy(&mark, bytes, sizeof(mark));
	return (mark.magic == MAGIC_1_18 || mark.magic == MAGIC_1_20) && !mark.zeroes[0] &&
	       !mark.zeroes[1] && mark.word_bytes == word_bytes(elf);
}

/* Moves @at on to the next mark in @section, if there is one. */
static bool find_mark(struct elf_reader *elf, const Elf64_Shdr *section, u64 *at)
{
	u8 *chunk __free = xmalloc(CHUNK_BYTES);
	size_t word = word_bytes(elf);

	while (*at + sizeof(struct mark) <= min(section->sh_size, (u64)ELF_MAX_PART_BYTES)) {
		size_t size = min(section->sh_size - *at, (u64)CHUNK_BYTES), i;

		if (!elf_reader_read(elf, section->sh_offset + *at, chunk, size))
			return false;
		for (i = 0; i + sizeof(struct mark) <= size && !is_mark(elf, chunk + i); i += word)
			;
		*at += i;
		if (i + sizeof(struct mark) <= size)
			return true;
	}
	return false;
}

struct go_text go_table_read(struct elf_reader *elf, struct symtab *functions)
{
	/* A C linker merges the second into the third. */
	const Elf64_Shdr *section = elf_reader_section(elf, ".gopclntab");
	struct go_text text = {};
	u64 at = 0;

	section = section ?: elf_reader_section(elf, ".data.rel.ro.gopclntab");
	section = section ?: elf_reader_section(elf, ".data.rel.ro");
	for (int i = 0; section && !text.end && i < MAX_FALSE_STARTS; i++) {
		if (!find_mark(elf, section, &at))
			break;
		text = read_table(elf, section, at, functions);
		at += word_bytes(elf);
	}
	return text;
}
