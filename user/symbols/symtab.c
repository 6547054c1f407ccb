// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

/* Code is allocated in whole pages, and none is smaller. */
#define SMALLEST_PAGE 4096
/* These bound the time that settling takes. No compiler makes so many clones of one function. */
#define FULL_ENTRIES (1 << 20)
#define MAX_CLONES 32

void symtab_add(struct symtab *symtab, const char *name, struct symtab_entry entry)
{
	entry.name =
		entry.rank == RANK_NO_CODE ? "" : arena_strndup(&symtab->names, name, strlen(name));
	*vector_add(&symtab->entries) = entry;
	symtab->is_settled = false;
}

void symtab_drop_init(struct symtab *symtab)
{
	size_t kept = 0;

	vector_for_each(entry, &symtab->entries)
		if (!entry->is_init)
			symtab->entries.items[kept++] = *entry;
	symtab->entries.count = kept;
}

size_t symtab_bytes(const struct symtab *symtab)
{
	return symtab->names.bytes +
	       (symtab->entries.capacity + symtab->aliases.capacity) * sizeof(struct symtab_entry);
}

bool symtab_is_full(const struct symtab *symtab)
{
	return symtab->entries.count >= FULL_ENTRIES || symtab_bytes(symtab) >= symtab->max_bytes;
}

void symtab_clear(struct symtab *symtab)
{
	arena_clear(&symtab->names);
	free(symtab->entries.items);
	free(symtab->aliases.items);
	*symtab = (struct symtab){};
}

static const char *name_of(const struct symtab_entry *entry)
{
	return entry->was_found ? entry->symbol->name : entry->name;
}

static bool ends_with(const char *name, const char *end)
{
	size_t length = strlen(name);

	return length >= strlen(end) && !strcmp(name + length - strlen(end), end);
}

/* The linker's marks and the position-independent aliases are the last choice. */
static bool is_poor_name(const char *name)
{
	if (!text_starts_with(name, "__"))
		return !strcmp(name, "_text") || !strcmp(name, "_stext") ||
		       !strcmp(name, "_sinittext") || !strcmp(name, "init_module") ||
		       !strcmp(name, "cleanup_module");
	return text_starts_with(name, "__pi_") || text_starts_with(name, "__efistub_") ||
	       ends_with(name, "text_start") || ends_with(name, "text_end") ||
	       ends_with(name, "text_begin");
}

static int by_offset_then_merit(const void *first, const void *second)
{
	const struct symtab_entry *a = first, *b = second;

	return compare(a->offset, b->offset)					   ?:
		       compare(a->rank == RANK_NO_CODE, b->rank == RANK_NO_CODE)   ?:
		       compare(a->is_label, b->is_label)			   ?:
		       compare(is_poor_name(name_of(a)), is_poor_name(name_of(b))) ?:
		       compare(a->rank, b->rank)				   ?:
		       compare(strspn(name_of(a), "_"), strspn(name_of(b), "_"))   ?:
		       strcmp(name_of(a), name_of(b));
}

/* Without a limit, the last label of a stretch of code is trusted to the end of its page. */
static u32 label_size(const struct symtab_entry *entry, const struct symtab_entry *next)
{
	u64 to_page_end = SMALLEST_PAGE - entry->offset % SMALLEST_PAGE;
	u64 to_next = next ? next->offset - entry->offset : UINT64_MAX;

	if (!entry->size && to_next <= 64 * SMALLEST_PAGE && next->rank != RANK_NO_CODE)
		return to_next;
	return min(to_next, entry->size ?: to_page_end);
}

/* Of the sorted entries, keeps the best name for each offset, and gives it a size. */
static void set_aliases_aside(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t count = symtab->entries.count, kept = 0;

	for (size_t i = 0, next; i < count; i = next) {
		for (next = i + 1; next < count && entries[next].offset == entries[i].offset;
		     next++)
			if (entries[next].rank != RANK_NO_CODE)
				*vector_add(&symtab->aliases) = entries[next];
		if (entries[i].rank == RANK_NO_CODE)
			continue;
		if (entries[i].is_label)
			entries[i].size =
				label_size(&entries[i], next < count ? &entries[next] : NULL);
		entries[kept++] = entries[i];
	}
	symtab->entries.count = kept;
}

static void set_inner_labels_aside(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t kept = 0;

	vector_for_each(entry, &symtab->entries) {
		if (entry->is_label && kept &&
		    entry->offset - entries[kept - 1].offset < entries[kept - 1].size)
			*vector_add(&symtab->aliases) = *entry;
		else
			entries[kept++] = *entry;
	}
	symtab->entries.items = xreallocarray(entries, kept, sizeof(*entries));
	symtab->entries.count = symtab->entries.capacity = kept;
}

struct namesake {
	u32 hash; /* of the name without clone suffixes */
	u32 index;
};

static int by_hash_then_offset(const void *first, const void *second)
{
	const struct namesake *a = first, *b = second;

	return compare(a->hash, b->hash) ?: compare(a->index, b->index);
}

/*
 * Tells apart static functions that share a name. A file's clones of a function differ in their
 * suffixes, so a name that comes again starts the next twin, and the clones after it are its own:
 *
 *	foo.isra.0  foo.cold  foo.isra.0  foo.constprop.0
 *	0           0         1           1
 */
static u16 twin_of(const struct symtab_entry *entries, const struct namesake *order, size_t at)
{
	const char *name = name_of(&entries[order[at].index]);
	const struct symtab_entry *nearest = NULL;

	for (size_t i = at; i-- && order[i].hash == order[at].hash && at - i <= MAX_CLONES;) {
		const struct symtab_entry *other = &entries[order[i].index];
		size_t length = symbol_base_length(name);

		if (length != symbol_base_length(name_of(other)) ||
		    memcmp(name, name_of(other), length))
			continue;
		nearest = nearest ?: other;
		if (other->twin != nearest->twin)
			break;
		if (!strcmp(name_of(other), name))
			return nearest->twin + 1;
	}
	return nearest ? nearest->twin : 0;
}

static void number_twins(struct symtab_entry *entries, size_t count)
{
	struct namesake *order __free = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		const char *name = name_of(&entries[i]);

		order[i] = (struct namesake){ XXH3_64bits(name, symbol_base_length(name)), i };
	}
	qsort(order, count, sizeof(*order), by_hash_then_offset);
	for (size_t i = 0; i < count; i++)
		entries[order[i].index].twin = twin_of(entries, order, i);
}

static bool is_in_order_of_offset(const struct symtab *symtab)
{
	for (size_t i = 1; i < symtab->entries.count; i++)
		if (symtab->entries.items[i].offset < symtab->entries.items[i - 1].offset)
			return false;
	return true;
}

/* The kernel's come in order, but for their aliases. qsort() would make a copy of them all. */
static void sort_entries(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t count = symtab->entries.count;

	if (!is_in_order_of_offset(symtab)) {
		vector_sort(&symtab->entries, by_offset_then_merit);
		return;
	}
	for (size_t first = 0, next = 1; first < count; first = next++) {
		while (next < count && entries[next].offset == entries[first].offset)
			next++;
		if (next - first > 1)
			qsort(entries + first, next - first, sizeof(*entries),
			      by_offset_then_merit);
	}
}

static void settle(struct symtab *symtab)
{
	sort_entries(symtab);
	set_aliases_aside(symtab);
	/* kallsyms cannot tell inner labels from functions, and a file's numbers must match its. */
	if (!symtab->has_no_twins)
		number_twins(symtab->entries.items, symtab->entries.count);
	set_inner_labels_aside(symtab);
	symtab->is_settled = true;
}

/* The index of the first entry that starts after @offset. */
static size_t first_after(struct symtab *symtab, u64 offset)
{
	if (!symtab->is_settled)
		settle(symtab);
	return vector_partition(entry, &symtab->entries, entry->offset <= offset);
}

void symtab_drop_aliases(struct symtab *symtab)
{
	if (!symtab->is_settled)
		settle(symtab);
	free(symtab->aliases.items);
	memset(&symtab->aliases, 0, sizeof(symtab->aliases));
}

static struct symtab_entry *entry_at(struct symtab *symtab, u64 offset)
{
	size_t next = first_after(symtab, offset);
	struct symtab_entry *entry = next ? &symtab->entries.items[next - 1] : NULL;

	return entry && offset - entry->offset < entry->size ? entry : NULL;
}

static struct symbol describe(const struct symtab *symtab, const struct symtab_entry *entry,
			      u64 base)
{
	return (struct symbol){
		.name = name_of(entry),
		.image = symtab->image,
		.start = base + entry->offset,
		.size = entry->size,
		.twin = entry->twin,
		.kind = symtab->kind,
	};
}

const struct symbol *symtab_find(struct symtab *symtab, u64 base, u64 address)
{
	struct symtab_entry *entry = entry_at(symtab, address - base);

	if (!entry)
		return NULL;
	if (!entry->was_found || entry->symbol->start != base + entry->offset) {
		struct symbol description = describe(symtab, entry, base);

		entry->symbol = symbol_intern(&description);
	}
	entry->was_found = true;
	return entry->symbol;
}

bool symtab_describe(struct symtab *symtab, u64 offset, struct symbol *description)
{
	const struct symtab_entry *entry = entry_at(symtab, offset);

	if (entry)
		*description = describe(symtab, entry, 0);
	return entry != NULL;
}

bool symtab_describe_nth(struct symtab *symtab, size_t index, struct symbol *description)
{
	if (!symtab->is_settled)
		settle(symtab);
	if (index < symtab->entries.count)
		*description = describe(symtab, &symtab->entries.items[index], 0);
	return index < symtab->entries.count;
}

void symtab_bounds(struct symtab *symtab, u64 offset, u64 *start, u64 *end)
{
	size_t next = first_after(symtab, offset);
	const struct symtab_entry *entries = symtab->entries.items;
	u64 last_end = next ? entries[next - 1].offset + entries[next - 1].size : 0;

	*start = offset < last_end ? entries[next - 1].offset : last_end;
	*end = next < symtab->entries.count ? entries[next].offset : UINT64_MAX;
	if (offset < last_end)
		*end = min(*end, last_end);
}

const struct symtab_entry *symtab_find_name(struct symtab *symtab, const struct symbol *symbol)
{
	if (!symtab->is_settled)
		settle(symtab);
	vector_for_each(entry, &symtab->entries)
		if (entry->twin == symbol->twin && !strcmp(name_of(entry), symbol->name))
			return entry;
	vector_for_each(alias, &symtab->aliases)
		if (alias->twin == symbol->twin && !strcmp(name_of(alias), symbol->name))
			return alias;
	return NULL;
}
