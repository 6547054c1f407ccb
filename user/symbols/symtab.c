// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

#include <fnmatch.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbols/running.h"
#include "symbols/twins.h"

/* Code is allocated in whole pages, and none is smaller. */
#define SMALLEST_PAGE 4096

struct symtab {
	const char *image_name;
	const char *build_id;
	u64 base;
	VECTOR(struct symtab_entry) entries;
	struct arena names;
	bool is_settled;
};

struct symtab *symtab_create(const char *image_name, bool live)
{
	struct symtab *symtab = xcalloc(1, sizeof(*symtab));

	symtab->image_name = text_intern(image_name);
	symtab->build_id = live ? running_build_id(image_name) : "";
	return symtab;
}

void symtab_destroy(struct symtab *symtab)
{
	arena_clear(&symtab->names);
	free(symtab->entries.items);
	free(symtab);
}

const char *symtab_name(const struct symtab *symtab)
{
	return symtab->image_name;
}

static bool is_label(const char *name)
{
	const char *dollar = strchr(name, '$');

	/* KVM's hypervisor has them with a prefix. */
	if (dollar && (dollar == name || dollar[-1] == '_'))
		return true;
	return text_starts_with(name, ".L");
}

static bool ends_code(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "_einittext") ||
	       !strcmp(name, "__exittext_end");
}

void symtab_add(struct symtab *symtab, const char *name, struct symtab_entry entry)
{
	if (is_label(name))
		return;
	if (!strcmp(name, "_text"))
		symtab->base = entry.start;
	/* Before 6.4 kallsyms has no _text. The header before _stext fills one 64 KiB segment. */
	else if (!strcmp(name, "_stext") && !symtab->base)
		symtab->base = entry.start - 0x10000;
	if (ends_code(name))
		entry.binding = BINDING_NO_CODE;

	entry.name = entry.binding == BINDING_NO_CODE ?
			     "" :
			     arena_strndup(&symtab->names, name, strlen(name));
	*vector_add(&symtab->entries) = entry;
	symtab->is_settled = false;
}

static const char *name_of(const struct symtab_entry *entry)
{
	return entry->was_found ? entry->symbol->name : entry->name;
}

/* The linker's marks and the position-independent aliases are the last choice. */
static bool is_poor_name(const char *name)
{
	static const char *const patterns[] = {
		"__pi_*", "__efistub_*", "__*text_start", "__*text_end", "__*text_begin",
		"_text",  "_stext",	 "_sinittext",	  "init_module", "cleanup_module",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static int by_address_then_merit(const void *first, const void *second)
{
	const struct symtab_entry *a = first, *b = second;

	return compare(a->start, b->start)						     ?:
		       compare(a->binding == BINDING_NO_CODE, b->binding == BINDING_NO_CODE) ?:
		       compare(is_poor_name(name_of(a)), is_poor_name(name_of(b)))	     ?:
		       compare(a->binding, b->binding)					     ?:
		       compare(strspn(name_of(a), "_"), strspn(name_of(b), "_"))	     ?:
		       strcmp(name_of(a), name_of(b));
}

/* Without a size, the last function of a stretch of code is trusted to the end of its page. */
static u32 guess_size(const struct symtab_entry *entry, const struct symtab_entry *next)
{
	u64 to_page_end = SMALLEST_PAGE - entry->start % SMALLEST_PAGE;
	u64 to_next = next ? next->start - entry->start : UINT64_MAX;

	if (to_next <= 64 * SMALLEST_PAGE && next->binding != BINDING_NO_CODE)
		return to_next;
	return min(to_next, to_page_end);
}

/* Of the sorted entries, keeps the best name for each function, and gives it a size. */
static void keep_functions(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t count = symtab->entries.count, kept = 0;

	for (size_t i = 0, next; i < count; i = next) {
		for (next = i + 1; next < count && entries[next].start == entries[i].start; next++)
			;
		if (entries[i].binding == BINDING_NO_CODE)
			continue;
		if (!entries[i].size)
			entries[i].size =
				guess_size(&entries[i], next < count ? &entries[next] : NULL);
		entries[kept++] = entries[i];
	}
	symtab->entries.items = xreallocarray(entries, kept, sizeof(*entries));
	symtab->entries.count = symtab->entries.capacity = kept;
}

static void number_twins(struct symtab *symtab)
{
	size_t count = symtab->entries.count;
	const char **names __free = xcalloc(count, sizeof(*names));
	u16 *numbers __free = NULL;

	for (size_t i = 0; i < count; i++)
		names[i] = name_of(&symtab->entries.items[i]);
	numbers = twins_number(names, count);
	for (size_t i = 0; i < count; i++)
		symtab->entries.items[i].twin = numbers[i];
}

static void settle(struct symtab *symtab)
{
	if (symtab->is_settled)
		return;
	vector_sort(&symtab->entries, by_address_then_merit);
	keep_functions(symtab);
	number_twins(symtab);
	symtab->is_settled = true;
}

void symtab_drop_init(struct symtab *symtab)
{
	size_t kept = 0;

	vector_for_each(entry, &symtab->entries)
		if (!entry->is_init)
			symtab->entries.items[kept++] = *entry;
	symtab->entries.count = kept;
}

/* The last entry that starts at or before @address. */
static struct symtab_entry *entry_before(const struct symtab *symtab, u64 address)
{
	struct symtab_entry *entry = symtab->entries.items;
	size_t count = symtab->entries.count;

	if (!count || address < entry->start)
		return NULL;
	for (size_t half; (half = count / 2); count -= half)
		if (entry[half].start <= address)
			entry += half;
	return entry;
}

const struct symbol *symtab_find(struct symtab *symtab, u64 address)
{
	struct symtab_entry *entry;

	settle(symtab);
	entry = entry_before(symtab, address);
	if (!entry || address - entry->start >= entry->size)
		return NULL;
	if (!entry->was_found)
		entry->symbol = symbol_intern(&(struct symbol){
			.name = entry->name,
			.image = image_intern(symtab->image_name, symtab->build_id, symtab->base),
			.start = entry->start,
			.size = entry->size,
			.twin = entry->twin,
			.kind = SYMBOL_KERNEL,
		});
	entry->was_found = true;
	return entry->symbol;
}
