// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/program.h"

#include <unistd.h>

#include "symbols/elf.h"
#include "symbols/untrusted.h"

struct program {
	int fd;
	bool is_arm64;
	struct elf_file *file;
	Elf *elf;
	Dwarf_CFI *cfi;
	VECTOR(u64) starts; /* of the FDEs */
};

static void read_starts(struct program *program)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(program->elf, i, &header); i++) {
		s32 *words __free = NULL;

		if (header.p_type != PT_GNU_EH_FRAME || header.p_filesz > 64 << 20)
			continue;
		words = xmalloc(header.p_filesz);
		if (pread(program->fd, words, header.p_filesz, header.p_offset) !=
		    (ssize_t)header.p_filesz)
			continue;
		for (size_t at = 3; at < header.p_filesz / 4; at += 2)
			*vector_add(&program->starts) = header.p_vaddr + words[at];
	}
}

struct program *program_create(int fd, const char *path, int root)
{
	struct elf_file *file = elf_file_read(fd);
	struct program *program;
	GElf_Ehdr header;

	if (!file) {
		close(fd);
		return NULL;
	}
	file->functions.image = image_of_file(path, file->build_id);
	file->functions.kind = SYMBOL_USER;
	program = xcalloc(1, sizeof(*program));
	program->fd = fd;
	program->file = file;
	program->elf = elf_begin(fd, ELF_C_READ, NULL);
	program->is_arm64 = gelf_getehdr(program->elf, &header) && header.e_machine == EM_AARCH64;
	if (program->is_arm64)
		program->cfi = dwarf_getcfi_elf(program->elf);
	read_starts(program);
	return program;
}

void program_destroy(struct program *program)
{
	dwarf_cfi_end(program->cfi);
	elf_end(program->elf);
	elf_file_destroy(program->file);
	close(program->fd);
	free(program->starts.items);
	free(program);
}

bool program_address(const struct program *program, u64 offset, u64 *address)
{
	return elf_file_address(program->file, offset, address);
}

const struct symbol *program_symbol(struct program *program, u64 address)
{
	struct symtab *functions = &program->file->functions;
	const struct symbol *symbol = symtab_find(functions, 0, address);
	size_t next = vector_partition(start, &program->starts, *start <= address);
	struct symbol unnamed = { .image = functions->image, .kind = SYMBOL_USER };
	char *name __free = NULL;
	u64 end;

	if (symbol)
		return symbol;
	symtab_bounds(functions, address, &unnamed.start, &end);
	if (next)
		unnamed.start = max(unnamed.start, program->starts.items[next - 1]);
	if (next < program->starts.count)
		end = min(end, program->starts.items[next]);
	unnamed.size = min(end - unnamed.start, (u64)UINT32_MAX);
	unnamed.name = name = xasprintf("%s+0x%" PRIx64, functions->image->name, unnamed.start);
	return symbol_intern(&unnamed);
}

Dwarf_CFI *program_cfi(struct program *program)
{
	return program->cfi;
}

size_t program_code(struct program *program, u64 address, u32 *instructions, size_t count)
{
	vector_for_each(segment, &program->file->segments) {
		u64 at = address - segment->address;
		ssize_t size;

		if (!program->is_arm64 || !segment->executable || at >= segment->size)
			continue;
		size = pread(program->fd, instructions, min((u64)count * 4, segment->size - at),
			     segment->offset + at);
		return max(size, 0) / 4;
	}
	return 0;
}
