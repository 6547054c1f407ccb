// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/program.h"

#include <unistd.h>

#include "base/table.h"
#include "event/demangle.h"
#include "symbols/debug_file.h"
#include "symbols/functions.h"
#include "symbols/plt.h"
#include "symbols/untrusted.h"

/* Of memory, for one program's tables and for those of all. What does not fit goes unnamed. */
#define MAX_BYTES (128 << 20)
#define MAX_BYTES_IN_ALL (512 << 20)
#define MAX_EH_FRAME_BYTES (64 << 20)

struct program {
	int fd;
	struct elf_reader *elf;
	struct eh_frame *frames;
	struct symtab functions, stubs;
	struct table symbols; /* those that were found, by their start */
	size_t bytes;
};

static size_t bytes_in_all, max_bytes_in_all = MAX_BYTES_IN_ALL;

void program_limit_memory(u64 bytes)
{
	max_bytes_in_all = min(bytes, (u64)MAX_BYTES_IN_ALL);
}

static size_t room_for(const struct program *program)
{
	if (program->bytes >= MAX_BYTES || bytes_in_all >= max_bytes_in_all)
		return 0;
	return min(MAX_BYTES - program->bytes, max_bytes_in_all - bytes_in_all);
}

static void charge(struct program *program, size_t bytes)
{
	program->bytes += bytes;
	bytes_in_all += bytes;
}

static struct symtab empty_table(const struct program *program, const struct image *image)
{
	return (struct symtab){ .image = image,
				.kind = SYMBOL_USER,
				.max_bytes = room_for(program) };
}

static void read_tables(struct program *program, const char *path, int root)
{
	struct elf_reader *elf = program->elf;
	const struct image *image = image_of_file(path, elf_reader_build_id(elf));
	int debug_fd __closed = debug_file_open(program->fd, path, root);
	struct elf_reader *debug __scoped(elf_reader_destroy) = NULL;

	if (debug_fd >= 0)
		debug = elf_reader_create(debug_fd);
	program->frames = eh_frame_create(elf, min(room_for(program), (size_t)MAX_EH_FRAME_BYTES));
	charge(program, eh_frame_bytes(program->frames));
	program->functions = empty_table(program, image);
	functions_read(&program->functions, elf, debug, program->frames);
	charge(program, symtab_bytes(&program->functions));
	program->stubs = empty_table(program, image);
	plt_read(&program->stubs, elf, &program->functions);
	charge(program, symtab_bytes(&program->stubs));
}

struct program *program_create(int fd, const char *path, int root)
{
	struct elf_reader *elf = elf_reader_create(fd);
	struct program *program;

	if (!elf) {
		close(fd);
		return NULL;
	}
	program = xcalloc(1, sizeof(*program));
	program->fd = fd;
	program->elf = elf;
	read_tables(program, path, root);
	return program;
}

void program_destroy(struct program *program)
{
	bytes_in_all -= program->bytes;
	table_clear(&program->symbols);
	symtab_clear(&program->stubs);
	symtab_clear(&program->functions);
	eh_frame_destroy(program->frames);
	elf_reader_destroy(program->elf);
	close(program->fd);
	free(program);
}

bool program_address(const struct program *program, u64 offset, u64 *address)
{
	vector_for_each(segment, &program->elf->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

/* A stretch around an address, which holds no edge that it has been told of. */
struct stretch {
	u64 address, start, end;
};

static void add_edges(struct stretch *stretch, u64 first, u64 second)
{
	const u64 edges[] = { first, second };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (edges[i] <= stretch->address)
			stretch->start = max(stretch->start, edges[i]);
		else
			stretch->end = min(stretch->end, edges[i]);
	}
}

/* Code without a name reaches as far as its FDE does, or else the hole that it is in. */
static struct symbol describe_unnamed(struct program *program, u64 address)
{
	struct stretch stretch = { address, 0, UINT64_MAX };
	u64 start, end;

	eh_frame_bounds(program->frames, address, &start, &end);
	add_edges(&stretch, start, end);
	symtab_bounds(&program->functions, address, &start, &end);
	add_edges(&stretch, start, end);
	symtab_bounds(&program->stubs, address, &start, &end);
	add_edges(&stretch, start, end);
	vector_for_each(section, &program->elf->sections)
		if (section->sh_flags & SHF_EXECINSTR)
			add_edges(&stretch, section->sh_addr, section->sh_addr + section->sh_size);
	vector_for_each(segment, &program->elf->segments)
		if (segment->p_type == PT_LOAD)
			add_edges(&stretch, segment->p_vaddr, segment->p_vaddr + segment->p_filesz);
	return (struct symbol){
		.image = program->functions.image,
		.start = stretch.start,
		.size = stretch.end - stretch.start <= UINT32_MAX ? stretch.end - stretch.start : 0,
		.kind = SYMBOL_USER,
	};
}

/* For free(). A name that is too long is demangled first, as it could not be once it is cut. */
static char *name_for(const struct symbol *symbol)
{
	char *demangled = NULL;

	if (!symbol->name)
		return xasprintf("%s+0x%" PRIx64, symbol->image->name, symbol->start);
	if (strlen(symbol->name) > NAME_MAX_BYTES)
		demangled = demangle(symbol->name);
	return demangled ?: xasprintf("%.*s", NAME_MAX_BYTES, symbol->name);
}

const struct symbol *program_symbol(struct program *program, u64 address)
{
	const struct symbol **found;
	struct symbol description;
	char *name __free = NULL;

	if (!symtab_describe(&program->stubs, address, &description) &&
	    !symtab_describe(&program->functions, address, &description))
		description = describe_unnamed(program, address);
	found = table_intern(&program->symbols, &description.start, sizeof(description.start),
			     sizeof(*found), NULL);
	if (!*found || (*found)->size != description.size) {
		description.name = name = name_for(&description);
		*found = symbol_intern(&description);
	}
	return *found;
}

Dwarf_CFI *program_cfi(struct program *program)
{
	return eh_frame_cfi(program->frames);
}

size_t program_code(struct program *program, u64 address, u32 *instructions, size_t count)
{
	u64 offset, left;
	ssize_t size;

	if (program->elf->machine != EM_AARCH64 ||
	    !elf_reader_offset(program->elf, address, &offset, &left))
		return 0;
	count = min((u64)count, left / sizeof(*instructions));
	size = pread(program->fd, instructions, count * sizeof(*instructions), offset);
	return size > 0 ? size / sizeof(*instructions) : 0;
}
