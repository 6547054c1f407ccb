// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/code.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "symbols/elf.h"
#include "symbols/twins.h"

/* Documentation/arch/arm64/booting.rst */
#define IMAGE_MAGIC "ARM\x64"
#define IMAGE_MAGIC_AT 56
/* The head of a note that holds a build id, which for a kernel is always a SHA-1. */
#define BUILD_ID_NOTE "\4\0\0\0\24\0\0\0\3\0\0\0GNU"
#define BUILD_ID_BYTES 20

static bool has_magic(const struct unpacked *file, size_t at, const char *magic)
{
	return file->size >= at + strlen(magic) && !memcmp(file->bytes + at, magic, strlen(magic));
}

static int open_elf(struct code *code)
{
	GElf_Ehdr header;
	GElf_Addr bias;

	code->elf = lines_create(code->file->fd, code->path);
	if (!code->elf)
		return -1;
	if (!gelf_getehdr(dwfl_module_getelf(code->elf->module, &bias), &header) ||
	    header.e_machine != EM_AARCH64)
		return fail("%s is not arm64 code; give the file from the recorded machine",
			    code->path);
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
		lines_destroy(code->elf);
	if (code->file)
		unpacked_destroy(code->file);
	free(code->image_location);
	free(code);
}

/* An Image has no table of its notes, and holds those of the vDSOs too. */
static bool image_has_build_id(const struct unpacked *file, const char *wanted)
{
	const u8 *at = file->bytes, *end = at + file->size - BUILD_ID_BYTES;

	while ((at = memmem(at, end - at, BUILD_ID_NOTE, sizeof(BUILD_ID_NOTE)))) {
		char *id __free = build_id_format(at += sizeof(BUILD_ID_NOTE), BUILD_ID_BYTES);

		if (!strcmp(id, wanted))
			return true;
	}
	return false;
}

static bool elf_has_build_id(Dwfl_Module *module, const char *wanted)
{
	const u8 *bytes = NULL;
	GElf_Addr address;
	int size = dwfl_module_build_id(module, &bytes, &address);
	char *id __free = build_id_format(bytes, max(size, 0));

	return !strcmp(id, wanted);
}

int code_check(const struct code *code, const struct image *image)
{
	if (!image || !*image->build_id)
		return fail(
			"the profile has no build id to check %s against; if you are sure of the file, add --force",
			code->path);
	if (code->elf ? elf_has_build_id(code->elf->module, image->build_id) :
			image_has_build_id(code->file, image->build_id))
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

static bool read_place(Dwfl_Module *module, int index, const char *name, struct place *place)
{
	GElf_Shdr section;
	GElf_Word number;
	GElf_Sym entry;
	size_t names;
	Elf *elf;
	const char *found = dwfl_module_getsym_info(module, index, &entry, &place->line_address,
						    &number, &elf, NULL);

	if (!found || !twins_share_base(found, name) || elf_getshdrstrndx(elf, &names) ||
	    !gelf_getshdr(elf_getscn(elf, number), &section) || !(section.sh_flags & SHF_EXECINSTR))
		return false;
	place->name = found;
	place->has_bytes = section.sh_type != SHT_NOBITS;
	place->address = entry.st_value;
	place->size = entry.st_size ?: place->size;
	place->section = elf_strptr(elf, names, section.sh_name);
	return place->section;
}

static int by_line_address(const void *a, const void *b)
{
	return compare(((const struct place *)a)->line_address,
		       ((const struct place *)b)->line_address);
}

static bool pick_twin(const struct place *namesakes, size_t count, const struct symbol *symbol,
		      struct place *place)
{
	const char **names __free = xcalloc(count, sizeof(*names));
	u16 *numbers __free = NULL;

	for (size_t i = 0; i < count; i++)
		names[i] = namesakes[i].name;
	numbers = twins_number(names, count);
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == symbol->twin && !strcmp(names[i], symbol->name)) {
			*place = namesakes[i];
			return true;
		}
	}
	return false;
}

static int find_in_elf(const struct code *code, const struct symbol *symbol, struct place *place)
{
	int count = dwfl_module_getsymtab(code->elf->module);
	VECTOR(struct place) namesakes = {};
	bool found;

	for (int i = 0; i < count; i++) {
		struct place namesake = *place;

		if (read_place(code->elf->module, i, symbol->name, &namesake))
			*vector_add(&namesakes) = namesake;
	}
	vector_sort(&namesakes, by_line_address);
	found = pick_twin(namesakes.items, namesakes.count, symbol, place);
	free(namesakes.items);
	if (found)
		return 0;
	return fail(
		"%s has no symbol for %s; if it is stripped, give the whole file, or the kernel's image, which is %s",
		code->path, symbol->clone->name, code->image_location);
}

int code_find(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
	      struct place *place)
{
	u64 size = max((u64)symbol->size, seen_bytes);

	*place = (struct place){ .size = size, .has_bytes = true };
	if ((code->elf ? find_in_elf : find_in_image)(code, symbol, place))
		return -1;
	if (!place->has_bytes)
		return fail("%s is only a debug file; give the code itself", code->path);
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
