// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints what a program's addresses are called, with tabs between the fields:
 *
 *	names FILE [ROOT]
 *
 * There is a line for each function and each hole in the code: its start, its size, whether libdw
 * has CFI for it, its symbol and its function. With ROOT, FILE is a path below that.
 */
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>

#include "symbols/elf_reader.h"
#include "symbols/program.h"
#include "symbols/untrusted.h"

static bool has_cfi(struct program *program, u64 address)
{
	Dwarf_Frame *frame __free = NULL;
	Dwarf_CFI *cfi = program_cfi(program);

	return cfi && !dwarf_cfi_addrframe(cfi, address, &frame);
}

static void print_segment(struct program *program, const Elf64_Phdr *segment)
{
	u64 address, end = segment->p_vaddr + segment->p_filesz;

	if (!program_address(program, segment->p_offset, &address))
		return;
	while (address < end) {
		const struct symbol *symbol = program_symbol(program, address);

		if (!symbol->size)
			return;
		address = symbol->start + symbol->size;
		/* The last byte takes libdw through all of an FDE. */
		printf("%" PRIx64 "\t%x\t%d\t%s\t%s\n", symbol->start, symbol->size,
		       has_cfi(program, address - 1), symbol->name, symbol->function->name);
	}
}

int main(int argc, char **argv)
{
	int root __closed = argc > 2 ? open(argv[2], O_PATH) : OWN_ROOT;
	struct elf_reader *elf __scoped(elf_reader_destroy) = NULL;
	struct program *program;
	struct stat about;
	int handle __closed = argc > 1 ? untrusted_find(root, argv[1], &about) : -1;
	int fd = untrusted_open(handle);

	setlocale(LC_CTYPE, "C.UTF-8");
	program = program_create(fd, argv[1], root);
	if (!program)
		return 1;
	elf = elf_reader_create(fd);
	vector_for_each(segment, &elf->segments)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			print_segment(program, segment);
	program_destroy(program);
	return 0;
}
