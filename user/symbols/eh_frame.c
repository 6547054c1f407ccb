// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/eh_frame.h"

#include <dwarf.h>

#include "symbols/cfi_check.h"

#define MAX_FDES (1 << 20)
#define MAX_CIES (1 << 16)
#define FORMAT_MASK 0x0f
#define SECTION_NAMES "\0.eh_frame\0.eh_frame_hdr"

struct cie {
	u32 offset;
	u8 encoding; /* of its FDEs' addresses */
	bool has_data, is_harmless;
};

struct fde {
	u64 start;
	u32 size;
	u32 offset; /* 0 if libdw is not to see it */
};

/*
 * libdw wants an ELF file, so it gets one of our making, which cannot change under it. It finds
 * FDEs only through the index, which has those that we have checked.
 */
struct excerpt {
	Elf64_Ehdr header;
	Elf64_Shdr sections[4];
	char names[32];
	u8 frames[]; /* and after them, the index */
};

/* An .eh_frame_hdr. Its entries are relative to the address that it shares with the frames. */
struct index {
	u8 version, pointer_encoding, count_encoding, entry_encoding;
	s32 frames;
	u32 count;
	struct index_entry {
		s32 start, fde;
	} entries[];
};

struct eh_frame {
	VECTOR(struct fde) fdes;
	struct excerpt *excerpt;
	size_t excerpt_bytes;
	Elf *elf;
	Dwarf_CFI *cfi;
};

struct parser {
	Elf_Data data;
	u64 address;
	bool is_64;
	VECTOR(struct cie) cies;
};

/* 0 for one that we do not know. */
static size_t pointer_size(const struct parser *parser, u8 encoding)
{
	switch (encoding & ~(DW_EH_PE_pcrel | DW_EH_PE_indirect)) {
	case DW_EH_PE_absptr:
		return parser->is_64 ? 8 : 4;
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static u64 read_pointer(const struct parser *parser, u8 encoding, const u8 *at)
{
	u64 value = 0;

	memcpy(&value, at, pointer_size(parser, encoding));
	if ((encoding & FORMAT_MASK) == DW_EH_PE_sdata4)
		value = (s32)value;
	if (encoding & DW_EH_PE_pcrel)
		value += parser->address + (at - (const u8 *)parser->data.d_buf);
	return value;
}

/* Takes only the letters that compilers write, in their order, lest libdw read them otherwise. */
static bool parse_augmentation(const struct parser *parser, const Dwarf_CIE *entry, struct cie *cie)
{
	const char *letter = entry->augmentation;
	const u8 *data = entry->augmentation_data;
	size_t size = entry->augmentation_data_size, at = 0;

	cie->has_data = *letter == 'z';
	if (!cie->has_data)
		return !*letter;
	letter++;
	if (*letter == 'P') {
		if (!size || !pointer_size(parser, *data))
			return false;
		at += 1 + pointer_size(parser, *data);
		letter++;
	}
	if (*letter == 'L') {
		at++;
		letter++;
	}
	if (*letter++ != 'R' || at >= size || letter[strspn(letter, "SBG")])
		return false;
	cie->encoding = data[at];
	return pointer_size(parser, cie->encoding) && !(cie->encoding & DW_EH_PE_indirect);
}

static void add_cie(struct parser *parser, const Dwarf_CIE *entry, u32 offset)
{
	struct cie cie = { .offset = offset };

	if (parser->cies.count == MAX_CIES || !parse_augmentation(parser, entry, &cie))
		return;
	cie.is_harmless =
		entry->return_address_register <= CFI_MAX_REGISTER &&
		cfi_is_harmless(entry->initial_instructions, entry->initial_instructions_end);
	*vector_add(&parser->cies) = cie;
}

static const struct cie *find_cie(const struct parser *parser, u64 offset)
{
	size_t at = vector_partition(cie, &parser->cies, cie->offset < offset);

	if (at == parser->cies.count || parser->cies.items[at].offset != offset)
		return NULL;
	return &parser->cies.items[at];
}

/* @at is what follows an FDE's addresses. */
static bool is_harmless(const struct cie *cie, const u8 *at, const u8 *end)
{
	if (cie->has_data) {
		if (at == end || *at >= 0x80 || *at >= end - at)
			return false;
		at += 1 + *at;
	}
	return cie->is_harmless && cfi_is_harmless(at, end);
}

static void add_fde(struct eh_frame *frames, const struct parser *parser, const Dwarf_FDE *entry,
		    u32 offset)
{
	const struct cie *cie = find_cie(parser, entry->CIE_pointer);
	ssize_t width = cie ? pointer_size(parser, cie->encoding) : 0;
	u64 start, size;

	if (!cie || entry->end - entry->start < 2 * width)
		return;
	start = read_pointer(parser, cie->encoding, entry->start);
	size = read_pointer(parser, cie->encoding & FORMAT_MASK, entry->start + width);
	if (size > UINT32_MAX || start + size <= start)
		return;
	/* The index has 32 bits for it. */
	if (start - parser->address != (u64)(s32)(start - parser->address) ||
	    !is_harmless(cie, entry->start + 2 * width, entry->end))
		offset = 0;
	*vector_add(&frames->fdes) = (struct fde){ start, size, offset };
}

static int by_start(const void *first, const void *second)
{
	const struct fde *a = first, *b = second;

	return compare(a->start, b->start);
}

/* Returns how many bytes the entries take. */
static size_t read_entries(struct eh_frame *frames, struct parser *parser)
{
	u8 ident[EI_NIDENT] = {
		[EI_CLASS] = parser->is_64 ? ELFCLASS64 : ELFCLASS32, [EI_DATA] = ELFDATA2LSB
	};
	Dwarf_Off at = 0, next;
	Dwarf_CFI_Entry entry;

	while (frames->fdes.count < MAX_FDES &&
	       !dwarf_next_cfi(ident, &parser->data, true, at, &next, &entry)) {
		if (dwarf_cfi_cie_p(&entry))
			add_cie(parser, &entry.cie, at);
		else
			add_fde(frames, parser, &entry.fde, at);
		at = next;
	}
	free(parser->cies.items);
	vector_sort(&frames->fdes, by_start);
	frames->fdes.capacity = frames->fdes.count;
	frames->fdes.items =
		xreallocarray(frames->fdes.items, frames->fdes.count, sizeof(struct fde));
	return at;
}

/* Returns its size. */
static size_t write_index(const struct eh_frame *frames, struct index *index, u64 address)
{
	*index = (struct index){ .version = 1,
				 .pointer_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata4,
				 .count_encoding = DW_EH_PE_udata4,
				 .entry_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	vector_for_each(fde, &frames->fdes)
		if (fde->offset)
			index->entries[index->count++] =
				(struct index_entry){ fde->start - address, fde->offset };
	return sizeof(*index) + index->count * sizeof(*index->entries);
}

static void write_headers(struct excerpt *excerpt, u64 address, size_t frame_bytes,
			  size_t index_bytes)
{
	*excerpt = (struct excerpt){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = EM_AARCH64,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct excerpt, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = ARRAY_SIZE(excerpt->sections),
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct excerpt, names),
				 .sh_size = sizeof(excerpt->names) },
		/* libdw sees the index only if it comes first. */
		.sections[2] = { .sh_name = 1 + sizeof(".eh_frame"),
				 .sh_type = SHT_PROGBITS,
				 .sh_addr = address,
				 .sh_offset = sizeof(*excerpt) + frame_bytes,
				 .sh_size = index_bytes },
		.sections[3] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_addr = address,
				 .sh_offset = sizeof(*excerpt),
				 .sh_size = frame_bytes },
		.names = SECTION_NAMES,
	};
}

static void open_cfi(struct eh_frame *frames, struct excerpt *excerpt, u64 address, size_t used)
{
	size_t frame_bytes = (used + 7) & ~(size_t)7, index_bytes;
	struct index *index;

	frames->excerpt_bytes = sizeof(*excerpt) + frame_bytes + sizeof(*index) +
				frames->fdes.count * sizeof(*index->entries);
	frames->excerpt = excerpt = xreallocarray(excerpt, 1, frames->excerpt_bytes);
	memset(excerpt->frames + used, 0, frame_bytes - used);
	index = (struct index *)(excerpt->frames + frame_bytes);
	index_bytes = write_index(frames, index, address);
	/* With an empty index, libdw would go through the FDEs by itself. */
	if (!index->count)
		return;
	write_headers(excerpt, address, frame_bytes, index_bytes);
	elf_version(EV_CURRENT);
	frames->elf = elf_memory((char *)excerpt, frames->excerpt_bytes);
	frames->cfi = dwarf_getcfi_elf(frames->elf);
}

/* The address that the program's own index gives for its frames, or 0. */
static u64 indexed_address(struct elf_reader *elf)
{
	struct index index;

	vector_for_each(segment, &elf->segments)
		if (segment->p_type == PT_GNU_EH_FRAME &&
		    elf_reader_read(elf, segment->p_offset, &index, sizeof(index)) &&
		    index.pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			return segment->p_vaddr + offsetof(struct index, frames) + index.frames;
	return 0;
}

/* Without a section to say so, the frames end somewhere before their segment does. */
static bool locate(struct elf_reader *elf, Elf64_Shdr *place)
{
	const Elf64_Shdr *section = elf_reader_section(elf, ".eh_frame");

	if (section) {
		*place = *section;
		return true;
	}
	place->sh_addr = indexed_address(elf);
	return place->sh_addr &&
	       elf_reader_offset(elf, place->sh_addr, &place->sh_offset, &place->sh_size);
}

struct eh_frame *eh_frame_create(struct elf_reader *elf, size_t max_bytes)
{
	struct eh_frame *frames = xcalloc(1, sizeof(*frames));
	struct parser parser = { .is_64 = elf->is_64 };
	struct excerpt *excerpt __free = NULL;
	Elf64_Shdr place;
	size_t used;

	if (!locate(elf, &place) || place.sh_size > max_bytes)
		return frames;
	excerpt = xmalloc(sizeof(*excerpt) + place.sh_size);
	if (!elf_reader_read(elf, place.sh_offset, excerpt->frames, place.sh_size))
		return frames;
	parser.address = place.sh_addr;
	parser.data.d_buf = excerpt->frames;
	parser.data.d_size = place.sh_size;
	used = read_entries(frames, &parser);
	if (elf->machine == EM_AARCH64 && elf->is_64)
		open_cfi(frames, take(excerpt), place.sh_addr, used);
	return frames;
}

void eh_frame_destroy(struct eh_frame *frames)
{
	dwarf_cfi_end(frames->cfi);
	elf_end(frames->elf);
	free(frames->excerpt);
	free(frames->fdes.items);
	free(frames);
}

size_t eh_frame_bytes(const struct eh_frame *frames)
{
	return frames->excerpt_bytes + frames->fdes.capacity * sizeof(struct fde);
}

bool eh_frame_bounds(const struct eh_frame *frames, u64 address, u64 *start, u64 *end)
{
	size_t next = vector_partition(fde, &frames->fdes, fde->start <= address);
	const struct fde *fdes = frames->fdes.items;
	u64 last_end = next ? fdes[next - 1].start + fdes[next - 1].size : 0;

	*end = next < frames->fdes.count ? fdes[next].start : UINT64_MAX;
	if (address >= last_end) {
		*start = last_end;
		return false;
	}
	*start = fdes[next - 1].start;
	*end = min(*end, last_end);
	return true;
}

Dwarf_CFI *eh_frame_cfi(const struct eh_frame *frames)
{
	return frames->cfi;
}
