// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linkers differ in the size and order of their stubs. So each is decoded, for the slot that it
 * jumps through, and is named by the relocation that fills that slot.
 */
#include "symbols/plt.h"

#include "event/demangle.h"

#define MAX_PLT_BYTES (4 << 20)

#define A64_BTI_C 0xd503245f
#define A64_NOP 0xd503201f
#define A64_AUTIA1716 0xd503219f
#define A64_AUTIB1716 0xd50321df
#define A64_BR_X17 0xd61f0220

struct stub {
	u64 slot, start;
	u32 size; /* 0 once it has a name */
};

struct plt {
	struct elf_reader *elf;
	struct symtab *named, *functions;
	VECTOR(struct stub) stubs;
	struct elf_table symbols;
	char *names;
	u64 names_size;
};

/* The stretch of a section that starts at @address. */
struct code {
	const u32 *words;
	size_t count;
	u64 address;
};

static u32 word_at(const struct code *code, size_t index)
{
	return index < code->count ? code->words[index] : 0;
}

/*
 * These return how many words the stub at the start of @code has, or 0.
 *
 *	[bti c]; adrp x16; ldr x17, [x16, #n]; add x16, x16, #n; [autia1716]; br x17; [nop]
 */
static size_t decode_arm64(const struct code *code, u64 *slot)
{
	size_t at = word_at(code, 0) == A64_BTI_C;
	u32 adrp = word_at(code, at), ldr = word_at(code, at + 1);
	u32 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	*slot = ((code->address + 4 * at) & ~UINT64_C(0xfff)) + (s64)(s32)(pages << 11) * 2 +
		(ldr >> 10 & 0xfff) * 8;
	at += 3;
	at += word_at(code, at) == A64_AUTIA1716 || word_at(code, at) == A64_AUTIB1716;
	if (word_at(code, at++) != A64_BR_X17)
		return 0;
	return at + (word_at(code, at) == A64_NOP);
}

/* add ip, pc, #n << 20; add ip, ip, #n << 12; ldr pc, [ip, #n]! */
static size_t decode_arm(const struct code *code, u64 *slot)
{
	u32 high = word_at(code, 0), middle = word_at(code, 1), low = word_at(code, 2);

	if (high >> 8 != 0xe28fc6 || middle >> 8 != 0xe28cca || low >> 12 != 0xe5bcf)
		return 0;
	*slot = code->address + 8 + ((high & 0xff) << 20 | (middle & 0xff) << 12 | (low & 0xfff));
	return 3;
}

static void find_stubs(struct plt *plt, const char *section_name)
{
	const Elf64_Shdr *section = elf_reader_section(plt->elf, section_name);
	u32 *words __free = NULL;

	if (section && section->sh_size <= MAX_PLT_BYTES)
		words = elf_reader_contents(plt->elf, section);
	for (size_t at = 0, count; words && at < section->sh_size / 4; at += count ?: 1) {
		struct code code = { words + at, section->sh_size / 4 - at,
				     section->sh_addr + 4 * at };
		u64 slot = 0;

		count = plt->elf->is_64 ? decode_arm64(&code, &slot) : decode_arm(&code, &slot);
		if (count && code.address + 4 * count > code.address)
			*vector_add(&plt->stubs) = (struct stub){ slot, code.address, 4 * count };
	}
}

/* For free(), or NULL. */
static char *import_name(struct plt *plt, u64 index)
{
	Elf64_Sym symbol;

	if (!elf_table_symbol(&plt->symbols, index, &symbol) || symbol.st_name >= plt->names_size ||
	    !plt->names[symbol.st_name])
		return NULL;
	return xasprintf("%.*s@plt", MANGLED_MAX_BYTES, plt->names + symbol.st_name);
}

static char *ifunc_name(struct plt *plt, u64 resolver)
{
	struct symbol symbol;

	if (symtab_describe(plt->functions, resolver, &symbol) && symbol.start == resolver)
		return xasprintf("%s@plt", symbol.name);
	return xasprintf("%s+0x%" PRIx64 "@plt", plt->functions->image->name, resolver);
}

static void name_stub(struct plt *plt, const Elf64_Rela *relocation)
{
	size_t at = vector_partition(stub, &plt->stubs, stub->slot < relocation->r_offset);
	struct stub *stub = &plt->stubs.items[at];
	struct symtab_entry entry = {};
	char *name __free = NULL;

	if (at == plt->stubs.count || stub->slot != relocation->r_offset || !stub->size)
		return;
	entry.offset = stub->start;
	entry.size = stub->size;
	stub->size = 0;
	if (ELF64_R_TYPE(relocation->r_info) == R_AARCH64_IRELATIVE)
		name = ifunc_name(plt, relocation->r_addend);
	else
		name = import_name(plt, ELF64_R_SYM(relocation->r_info));
	if (name && !symtab_is_full(plt->named))
		symtab_add(plt->named, name, entry);
}

static void name_stubs(struct plt *plt, const char *section_name)
{
	struct elf_table table = { .elf = plt->elf,
				   .section = elf_reader_section(plt->elf, section_name) };
	Elf64_Rela relocation;

	for (u64 i = 0; plt->stubs.count && elf_table_relocation(&table, i, &relocation); i++)
		name_stub(plt, &relocation);
}

static int by_slot(const void *first, const void *second)
{
	const struct stub *a = first, *b = second;

	return compare(a->slot, b->slot);
}

static void open_imports(struct plt *plt)
{
	const Elf64_Shdr *symbols = elf_reader_section_of_type(plt->elf, SHT_DYNSYM);
	const Elf64_Shdr *strings =
		symbols ? elf_reader_section_at(plt->elf, symbols->sh_link) : NULL;

	plt->symbols.elf = plt->elf;
	plt->symbols.section = symbols;
	plt->names = elf_reader_contents(plt->elf, strings);
	plt->names_size = plt->names ? strings->sh_size : 0;
}

void plt_read(struct symtab *stubs, struct elf_reader *elf, struct symtab *functions)
{
	struct plt plt = { .elf = elf, .named = stubs, .functions = functions };

	if (elf->machine != EM_AARCH64 && elf->machine != EM_ARM)
		return;
	find_stubs(&plt, ".plt");
	find_stubs(&plt, ".iplt");
	vector_sort(&plt.stubs, by_slot);
	open_imports(&plt);
	name_stubs(&plt, elf->is_64 ? ".rela.plt" : ".rel.plt");
	name_stubs(&plt, ".rela.iplt");
	/* lld has the relocations of IFUNCs among all the others. */
	if (elf_reader_section(elf, ".iplt"))
		name_stubs(&plt, ".rela.dyn");
	free(plt.stubs.items);
	free(plt.names);
}
