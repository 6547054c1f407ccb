// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/inlines.h"

#include <dwarf.h>

#include "base/table.h"
#include "symbols/elf.h"

#define MAX_NESTING 32 /* of namespaces, classes and local functions */
#define MAX_SCOPES 256 /* blocks and inlined calls, one within another */
#define MAX_RANGES_IN_SCOPE (1 << 16)
#define MAX_NAME_BYTES 1024

struct known_image {
	struct dwarf_file *file; /* NULL if there is none */
	struct elf_file *kernel; /* its symbols, if its addresses are those of run time */
	struct table units;	 /* the ranges of each one's functions, by its entry's address */
};

struct inlines {
	struct finder *finder;
	struct table images, addresses;
	struct arena arena;
	bool found_any;
};

struct inlines *inlines_create(struct finder *finder)
{
	struct inlines *inlines = xcalloc(1, sizeof(*inlines));

	inlines->finder = finder;
	return inlines;
}

static void known_image_deinit(struct known_image *known)
{
	const struct dwarf_ranges *functions;

	table_for_each(functions, &known->units)
		free(functions->list.items);
	table_clear(&known->units);
	if (known->kernel)
		elf_file_destroy(known->kernel);
	if (known->file)
		dwarf_file_destroy(known->file);
}

void inlines_destroy(struct inlines *inlines)
{
	struct known_image *known;

	table_for_each(known, &inlines->images)
		known_image_deinit(known);
	table_clear(&inlines->images);
	table_clear(&inlines->addresses);
	arena_clear(&inlines->arena);
	finder_destroy(inlines->finder);
	free(inlines);
}

bool inlines_found_any(const struct inlines *inlines)
{
	return inlines->found_any;
}

static struct known_image *know_image(struct inlines *inlines, const struct image *image)
{
	bool added;
	struct known_image *known =
		table_intern(&inlines->images, &image, sizeof(image), sizeof(*known), &added);

	if (!added)
		return known;
	known->file = finder_load(inlines->finder, image);
	if (known->file && !image_is_program(image))
		known->kernel = elf_file_create(known->file->elf, true);
	inlines->found_any |= !!known->file;
	return known;
}

/* The kernel moves as a whole, and each section of a module on its own. */
static bool to_link_time(struct elf_file *kernel, const struct symbol *symbol, u64 *address)
{
	const struct symtab_entry *entry;

	if (symbol->image->base && kernel->text) {
		*address += kernel->text - symbol->image->base;
		return true;
	}
	entry = symtab_find_name(&kernel->functions, symbol);
	if (entry)
		*address += entry->offset - symbol->start;
	return entry;
}

struct listing {
	struct dwarf_file *file;
	struct dwarf_ranges *functions;
	const void *last; /* each entry lies after the one before, unless links are forged */
};

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

static void list_functions(struct listing *listing, Dwarf_Die *parent, int levels)
{
	Dwarf_Die die;

	for (int status = dwarf_child(parent, &die); !status && die.addr > listing->last;
	     status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		listing->last = die.addr;
		if (tag == DW_TAG_subprogram)
			dwarf_ranges_add(listing->functions, listing->file, &die);
		if (levels && may_hold_functions(tag))
			list_functions(listing, &die, levels - 1);
	}
}

static Dwarf_Die *find_function(struct known_image *known, u64 address)
{
	Dwarf_Die *unit = dwarf_file_unit(known->file, address);
	struct listing listing = { .file = known->file };
	bool added;

	if (!unit)
		return NULL;
	listing.functions = table_intern(&known->units, &unit->addr, sizeof(unit->addr),
					 sizeof(*listing.functions), &added);
	if (added) {
		listing.last = unit->addr;
		list_functions(&listing, unit, MAX_NESTING);
		dwarf_ranges_sort(listing.functions);
	}
	return dwarf_ranges_find(listing.functions, address);
}

/* Like dwarf_haspc(), but counts the ranges that it reads in @nr_read. */
static bool holds_address(Dwarf_Die *die, u64 address, u32 *nr_read)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while (++*nr_read < MAX_RANGES_IN_SCOPE &&
	       (at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		if (start <= address && address < end)
			return true;
	return false;
}

/* Moves @scope to the block or the inlined call in it that holds @address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, u64 address)
{
	u32 nr_read = 0;
	Dwarf_Die die;

	for (int status = dwarf_child(scope, &die); !status; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    holds_address(&die, address, &nr_read)) {
			*scope = die;
			return true;
		}
	}
	return false;
}

/* Only the mangled name tells the class or the module. */
static const char *name_of(Dwarf_Die *call)
{
	static const int kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		Dwarf_Attribute attribute;
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(call, kinds[i], &attribute));

		if (name && *name && strnlen(name, MAX_NAME_BYTES + 1) <= MAX_NAME_BYTES)
			return name;
	}
	return NULL;
}

static struct inlined list_calls(struct inlines *inlines, Dwarf_Die scope, u64 address,
				 const struct symbol *host)
{
	struct symbol symbol = { .image = host->image, .kind = host->kind, .is_inlined = true };
	const struct symbol *calls[MAX_SCOPES] = {};
	struct inlined found = {};

	for (int depth = 0; depth < MAX_SCOPES && enter_scope(&scope, address); depth++) {
		symbol.name =
			dwarf_tag(&scope) == DW_TAG_inlined_subroutine ? name_of(&scope) : NULL;
		if (symbol.name)
			calls[found.count++] = symbol_intern(&symbol);
	}
	if (!found.count)
		return found;
	found.symbols = arena_alloc(&inlines->arena, found.count * sizeof(*found.symbols));
	for (u32 i = 0; i < found.count; i++)
		found.symbols[i] = calls[found.count - 1 - i];
	return found;
}

static struct inlined look_up(struct inlines *inlines, struct known_image *known,
			      const struct symbol *symbol, u64 address)
{
	Dwarf_Die *function;

	if (known->kernel && !to_link_time(known->kernel, symbol, &address))
		return (struct inlined){};
	function = find_function(known, address);
	return function ? list_calls(inlines, *function, address, symbol) : (struct inlined){};
}

struct inlined inlines_find(struct inlines *inlines, const struct symbol *symbol, u64 address)
{
	const u64 key[] = { symbol->id, address };
	struct known_image *known;
	struct inlined *found;
	bool added;

	if (!symbol->image || symbol->kind > SYMBOL_USER)
		return (struct inlined){};
	known = know_image(inlines, symbol->image);
	if (!known->file)
		return (struct inlined){};
	found = table_intern(&inlines->addresses, key, sizeof(key), sizeof(*found), &added);
	if (added)
		*found = look_up(inlines, known, symbol, address);
	return *found;
}
