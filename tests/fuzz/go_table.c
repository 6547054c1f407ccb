// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is the .gopclntab of a file that has nothing else. */
#include "symbols/go_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[2];
	char names[16];
	u8 table[];
};

static struct file *file_around(const u8 *table, size_t size)
{
	struct file *file = xmalloc(sizeof(*file) + size);

	*file = (struct file){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB },
			    .e_phoff = offsetof(struct file, segment),
			    .e_shoff = offsetof(struct file, sections),
			    .e_phnum = 1,
			    .e_shnum = ARRAY_SIZE(file->sections) },
		.segment = { .p_type = PT_LOAD, .p_offset = sizeof(*file), .p_filesz = size },
		.sections[0] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct file, names),
				 .sh_size = sizeof(file->names) },
		.sections[1] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_offset = sizeof(*file),
				 .sh_size = size },
		.names = "\0.gopclntab",
	};
	memcpy(file->table, table, size);
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct file *file __free = file_around(data, size);
	struct elf_reader *elf __scoped(elf_reader_destroy) =
		elf_reader_create_in_memory(file, sizeof(*file) + size);
	struct symtab functions = { .max_bytes = 1 << 20 };
	struct go_text text = go_table_read(elf, &functions);
	struct symbol symbol;

	for (u64 at = text.start; at < text.end && symtab_describe(&functions, at, &symbol);
	     at = symbol.start + symbol.size)
		if (symbol_base_length(symbol.name) != strlen(symbol.name))
			abort();
	symtab_clear(&functions);
	return 0;
}
