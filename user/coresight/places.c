// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/places.h"

#include <endian.h>

#include "base/cache.h"
#include "base/memory.h"
#include "base/text.h"

#define A64_BL_MASK 0xfc000000
#define A64_BL 0x94000000

/* Where functions begin in a part of a file, in order. */
struct call_targets {
	VECTOR(u64) offsets;
};

struct place_key {
	u64 address, base, part;
};

struct cached_place {
	u64 generation;
	struct place place;
};

struct places {
	struct kallsyms *kallsyms;
	struct table targets; /* by part: those of its direct calls, and those that were learnt */
	u64 generation;	      /* of @targets */
	CACHE(struct place_key, struct cached_place, 13) cache;
};

struct places *places_create(struct kallsyms *kallsyms)
{
	struct places *places = xcalloc(1, sizeof(*places));

	places->kallsyms = kallsyms;
	return places;
}

void places_destroy(struct places *places)
{
	struct call_targets *targets;

	table_for_each(targets, &places->targets)
		free(targets->offsets.items);
	table_clear(&places->targets);
	free(places);
}

static bool in_kernel(u64 address)
{
	return address >> 63;
}

static const struct image *image_of(const struct mapping *mapping)
{
	const struct code_file *file = mapping->part->file;

	if (in_kernel(mapping->start))
		return image_intern(KERNEL_IMAGE, "", 0);
	return image_intern(basename(file->name), file->elf ? file->elf->build_id : "", 0);
}

/* These two narrow @place to a function, or else to what they know to be in none. */
static void find_in_elf(struct place *place, const struct mapping *mapping, u64 address)
{
	struct symtab *functions;
	u64 linked, start, end;

	if (!mapping_link_address(mapping, address, &linked))
		return;
	functions = &mapping->part->file->elf->functions;
	/* Only where it is mapped tells whether a file is the kernel. */
	if (!functions->image) {
		functions->image = image_of(mapping);
		functions->kind = in_kernel(address) ? SYMBOL_KERNEL : SYMBOL_USER;
	}
	place->symbol = symtab_find(functions, address - linked, address);
	symtab_bounds(functions, linked, &start, &end);
	place->start = address - min(address - place->start, linked - start);
	place->end = address + min(place->end - address, end - linked);
}

static void find_in_kallsyms(struct place *place, struct kallsyms *kallsyms, u64 address)
{
	const struct symbol *symbol = kallsyms_find(kallsyms, address);

	if (!symbol)
		return;
	place->symbol = symbol;
	place->start = max(place->start, symbol->start);
	if (symbol->start + symbol->size > address)
		place->end = min(place->end, symbol->start + symbol->size);
}

static u32 word_at(const u8 *bytes)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

static bool follows_call(const struct mapping *mapping, u64 address)
{
	u64 size = 0;
	const u8 *bytes = address - mapping->start < WORD_BYTES ?
				  NULL :
				  mapping_bytes(mapping, address - WORD_BYTES, &size);

	return size >= WORD_BYTES && (word_at(bytes) & A64_BL_MASK) == A64_BL;
}

static int by_value(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

/* Direct calls tell where functions begin even if the trace never runs them. */
static void scan_for_calls(struct code_part *part, struct call_targets *targets)
{
	const struct mapping whole = { .end = part->size, .part = part };
	u64 size;
	const u8 *bytes = mapping_bytes(&whole, 0, &size);
	u8 *called __free = xcalloc(size / WORD_BYTES / 8 + 1, 1);

	for (u64 at = 0; at + WORD_BYTES <= size; at += WORD_BYTES) {
		u32 word = word_at(bytes + at);
		u64 target = at + ((s32)(word << 6) >> 4), index = target / WORD_BYTES;

		if ((word & A64_BL_MASK) != A64_BL || target >= size || target == at + WORD_BYTES)
			continue;
		if (!(called[index / 8] & 1 << index % 8))
			*vector_add(&targets->offsets) = target;
		called[index / 8] |= 1 << index % 8;
	}
	vector_sort(&targets->offsets, by_value);
}

static struct call_targets *targets_in(struct places *places, struct code_part *part)
{
	uintptr_t key = (uintptr_t)part;
	bool added;
	struct call_targets *targets =
		table_intern(&places->targets, &key, sizeof(key), sizeof(*targets), &added);

	if (added)
		scan_for_calls(part, targets);
	return targets;
}

static void narrow_by_calls(struct places *places, struct place *place,
			    const struct mapping *mapping, u64 address, bool called)
{
	__auto_type offsets = &targets_in(places, mapping->part)->offsets;
	u64 offset = address - mapping->base;
	size_t next = vector_partition(target, offsets, *target <= offset);

	if (called && (!next || offsets->items[next - 1] != offset)) {
		*vector_splice(offsets, next, 0, 1) = offset;
		next++;
		places->generation++;
	}
	place->has_entry = next && mapping->base + offsets->items[next - 1] >= place->start;
	if (place->has_entry)
		place->start = mapping->base + offsets->items[next - 1];
	if (next < offsets->count)
		place->end = min(place->end, mapping->base + offsets->items[next]);
}

static void name_by_address(struct place *place, const struct mapping *mapping)
{
	char name[20];
	u64 linked;

	/* The address of link time is the same in every run, and is what objdump shows. */
	if (!mapping_link_address(mapping, place->start, &linked))
		linked = place->start;
	snprintf(name, sizeof(name), "0x%" PRIx64, linked);
	place->symbol = symbol_intern(&(struct symbol){ .name = name,
							.image = image_of(mapping),
							.start = place->start,
							.kind = SYMBOL_ADDRESS });
}

static __noinline struct place look_up(struct places *places, const struct mapping *mapping,
				       u64 address, bool called)
{
	struct place place = { .start = mapping->start, .end = mapping->end, .has_entry = true };

	code_file_load(mapping->part->file);
	place.follows_call = follows_call(mapping, address);
	if (places->kallsyms)
		find_in_kallsyms(&place, places->kallsyms, address);
	if (!place.symbol)
		find_in_elf(&place, mapping, address);
	if (!place.symbol) {
		narrow_by_calls(places, &place, mapping, address, called);
		name_by_address(&place, mapping);
	}
	return place;
}

static bool still_holds(const struct places *places, const struct cached_place *cached, u64 address,
			bool called)
{
	const struct place *place = &cached->place;

	return place->symbol->kind != SYMBOL_ADDRESS ||
	       (cached->generation == places->generation &&
		(!called || (place->has_entry && place->start == address)));
}

struct place places_find(struct places *places, const struct mapping *mapping, u64 address,
			 bool called)
{
	struct place_key key;
	typeof(&*places->cache.slots) slot;

	if (!mapping)
		return (struct place){ .symbol = symbol_for_address(address, NULL),
				       .has_entry = called };
	key = (struct place_key){ address, mapping->base, (uintptr_t)mapping->part };
	slot = cache_slot(&places->cache, &key);
	if (!cache_holds(slot, &key) || !still_holds(places, &slot->value, address, called)) {
		slot->key = key;
		slot->value.place = look_up(places, mapping, address, called);
		slot->value.generation = places->generation;
	}
	return slot->value.place;
}
