// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/code.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"

/* Documentation/arch/arm64/booting.rst */
#define IMAGE_MAGIC "ARM\x64"
#define IMAGE_MAGIC_AT 56

static bool has_magic(const struct unpacked *file, size_t at, const char *magic)
{
	return file->size >= at + strlen(magic) && !memcmp(file->bytes + at, magic, strlen(magic));
}

/* With a module's sections laid out as they are for its lines. */
static Elf *elf_of(const struct code *code)
{
	GElf_Addr bias;

	return dwfl_module_getelf(code->lines->module, &bias);
}

static int open_elf(struct code *code)
{
	GElf_Ehdr header;

	code->lines = lines_create(code->file->fd, code->path);
	if (!code->lines)
		return -1;
	if (!gelf_getehdr(elf_of(code), &header) || header.e_machine != EM_AARCH64)
		return fail("%s is not arm64 code; give the file from the recorded machine",
			    code->path);
	code->elf = elf_file_create(elf_of(code), true);
	return 0;
}

/* Raspberry Pi OS's packages end a release with the flavour, and rpi-update with a '+' too. */
static const struct {
	const char *release;
	const char *file;
} pi_images[] = {
	{ "*-v8", "kernel8.img" },	     { "*-v8+", "kernel8.img" },
	{ "*-rpi-2712", "kernel_2712.img" }, { "*-v8-16k+", "kernel_2712.img" },
	{ "*-v8-rt", "kernel8_rt.img" },     { "*-v8-rt+", "kernel8_rt.img" },
};

/* Where the recorded machine keeps its kernel. */
static char *locate_image(const char *release)
{
	if (!release || !*release)
		return xstrdup("in /boot/firmware on a Pi");
	for (size_t i = 0; i < ARRAY_SIZE(pi_images); i++)
		if (!fnmatch(pi_images[i].release, release, 0))
			return xasprintf("/boot/firmware/%s", pi_images[i].file);
	return xasprintf("usually /boot/vmlinuz-%s", release);
}

static int recognise(struct code *code)
{
	if (has_magic(code->file, 0, ELFMAG))
		return open_elf(code);
	if (has_magic(code->file, IMAGE_MAGIC_AT, IMAGE_MAGIC))
		return 0;
	return fail(
		"%s is no vmlinux, module or arm64 kernel image; the recorded machine's image is %s",
		code->path, code->image_location);
}

struct code *code_create(const char *path, const char *release, size_t max_bytes)
{
	struct code *code __scoped(code_destroy) = xcalloc(1, sizeof(*code));

	code->path = path;
	code->image_location = locate_image(release);
	code->file = unpacked_create(path, max_bytes);
	if (!code->file) {
		fail_within("cannot read %s", path);
		return NULL;
	}
	return recognise(code) ? NULL : take(code);
}

void code_destroy(struct code *code)
{
	if (code->elf)
		elf_file_destroy(code->elf);
	if (code->lines)
		lines_destroy(code->lines);
	if (code->file)
		unpacked_destroy(code->file);
	free(code->image_location);
	free(code);
}

static bool has_build_id(const struct code *code, const char *wanted)
{
	if (code->elf)
		return !strcmp(code->elf->build_id, wanted);
	/* An Image holds those of the vDSOs too. */
	return *build_id_find(code->file->bytes, code->file->size, wanted);
}

int code_check(const struct code *code, const struct image *image)
{
	if (!image || !*image->build_id)
		return fail(
			"the profile has no build id to check %s against; if you are sure of the file, add --force",
			code->path);
	if (has_build_id(code, image->build_id))
		return 0;
	if (!strcmp(image->name, KERNEL_IMAGE))
		return fail(
			"%s is not the recorded code; give the kernel whose build id is %s: until the next upgrade, its image is %s",
			code->path, image->build_id, code->image_location);
	return fail("%s is not the recorded code; give the file of '%s' whose build id is %s",
		    code->path, image->name, image->build_id);
}

static int find_in_image(const struct code *code, const struct symbol *symbol, struct place *place)
{
	u64 base = symbol->image ? symbol->image->base : 0, offset = symbol->start - base;

	if (!base)
		return fail("the profile does not say where %s was loaded; give a vmlinux instead",
			    code->path);
	place->address = symbol->start;
	if (offset > code->file->size || place->size > code->file->size - offset)
		return fail("%s ends before %s; copy it again", code->path, symbol->name);
	return 0;
}

/* The name and @header of the section whose code is at @address, or NULL. */
static const char *find_section(Elf *elf, u64 address, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_flags & SHF_EXECINSTR &&
		    address - header->sh_addr < header->sh_size)
			return elf_strptr(elf, names, header->sh_name);
	return NULL;
}

static int find_in_elf(const struct code *code, const struct symbol *symbol, struct place *place)
{
	const struct symtab_entry *entry = symtab_find_name(&code->elf->functions, symbol);
	GElf_Shdr section;

	place->section = entry ? find_section(elf_of(code), entry->offset, &section) : NULL;
	if (!place->section)
		return fail(
			"%s has no symbol for %s; if it is stripped, give the whole file, or the kernel's image, which is %s",
			code->path, symbol->clone->name, code->image_location);
	if (section.sh_type == SHT_NOBITS)
		return fail("%s is only a debug file; give the code itself", code->path);
	place->line_address = entry->offset;
	place->address = entry->offset - (code->elf->relocatable ? section.sh_addr : 0);
	if (!entry->is_label)
		place->size = entry->size;
	return 0;
}

int code_find(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
	      struct place *place)
{
	u64 size = max((u64)symbol->size, seen_bytes);

	*place = (struct place){ .size = size };
	if (code->elf ? find_in_elf(code, symbol, place) : find_in_image(code, symbol, place))
		return -1;
	if (place->size > CODE_MAX_FUNCTION_BYTES)
		return fail("%s is longer than the limit of %d bytes", symbol->name,
			    CODE_MAX_FUNCTION_BYTES);
	if (place->size < seen_bytes)
		return fail("%s is not the recorded code: its %s ends before the samples do",
			    code->path, symbol->name);
	return 0;
}

int code_disassemble(const struct code *code, const struct symbol *symbol,
		     const struct place *place, instruction_fn *take_instruction, void *context)
{
	if (code->elf)
		return disassemble_section(code->file->fd, place->section, place->address,
					   place->size, take_instruction, context);
	return disassemble_bytes(code->file->bytes + (symbol->start - symbol->image->base),
				 place->size, place->address, take_instruction, context);
}
