// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/code.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "symbols/untrusted.h"

/* Documentation/arch/arm64/booting.rst */
#define IMAGE_MAGIC "ARM\x64"
#define IMAGE_MAGIC_AT 56

static bool has_magic(const struct unpacked *file, size_t at, const char *magic)
{
	return file->size >= at + strlen(magic) && !memcmp(file->bytes + at, magic, strlen(magic));
}

static int open_elf(struct code *code)
{
	GElf_Ehdr header;
	struct stat about;

	code->layout = dwarf_file_create(code->file->fd, code->path);
	if (!code->layout)
		return -1;
	if (!gelf_getehdr(code->layout->elf, &header) || header.e_machine != EM_AARCH64)
		return fail("%s is not arm64 code; give the file from the recorded machine",
			    code->path);
	code->elf = elf_file_create(code->layout->elf, true);
	code->lines = lines_create(code->file->fd, code->path, NULL);
	/* What was unpacked is a copy of our own. */
	if (!stat(code->path, &about))
		code->lines->owner = about.st_uid;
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

static int fail_to_find(const struct image *image)
{
	if (!*image->path || *image->path == '[')
		return fail("the code of %s is in no file", image->name);
	if (!*image->build_id)
		return fail(
			"%s has no build id to know it by; if you are sure of the file, give it with -k and --force",
			image->path);
	return fail(
		"%s is missing, or not the file that ran; give the one whose build id is %s with -k or --symfs",
		image->path, image->build_id);
}

struct code *code_create_program(struct finder *finder, const struct image *image, const char *path)
{
	struct code *code __scoped(code_destroy) = xcalloc(1, sizeof(*code));
	int fd __closed = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
				 finder_open_program(finder, image);

	code->path = path ?: image->path;
	if (fd < 0 && !path) {
		fail_to_find(image);
		return NULL;
	}
	if (fd >= 0)
		code->program = program_create(fcntl(fd, F_DUPFD_CLOEXEC, 0), code->path,
					       path ? OWN_ROOT : finder->root);
	if (!code->program) {
		fail("cannot read %s as a program; give the file of '%s'", code->path, image->name);
		return NULL;
	}
	code->lines = lines_create(fd, code->path, finder);
	return take(code);
}

void code_destroy(struct code *code)
{
	if (code->program)
		program_destroy(code->program);
	if (code->layout)
		dwarf_file_destroy(code->layout);
	if (code->elf)
		elf_file_destroy(code->elf);
	if (code->lines)
		lines_destroy(code->lines);
	if (code->file)
		unpacked_destroy(code->file);
	free(code->image_location);
	free(code);
}

const struct symbol *code_function(const struct code *code, u64 address)
{
	return code->program ? program_symbol(code->program, address) : NULL;
}

static bool has_build_id(const struct code *code, const char *wanted)
{
	if (code->program)
		return !strcmp(code_function(code, 0)->image->build_id, wanted);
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
	if (!strcmp(image->label, KERNEL_IMAGE))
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

	place->section = entry ? find_section(code->layout->elf, entry->offset, &section) : NULL;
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

/* The profile has the link-time address, so the file needs no symbol. */
static int find_in_program(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
			   struct place *place)
{
	const struct symbol *there = code_function(code, symbol->start);
	u32 last;

	if (!program_code(code->program, symbol->start + seen_bytes - sizeof(last), &last, 1))
		return fail(
			"%s has no arm64 code for %s; if it is a debug file, give the code itself",
			code->path, symbol->clone->name);
	/* Without a build id, this is all that can be checked. */
	if (!*symbol->image->build_id && !function_is_unnamed(there->function) &&
	    !function_is_unnamed(symbol->function) &&
	    (there->start != symbol->start || there->name != symbol->name))
		return fail("%s is not the recorded code: it has %s where %s was", code->path,
			    there->clone->name, symbol->clone->name);
	place->address = place->line_address = symbol->start;
	/* Nothing may have told where an unnamed one ends. */
	if (place->size > CODE_MAX_FUNCTION_BYTES)
		place->size = seen_bytes;
	return 0;
}

static int find_place(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
		      struct place *place)
{
	if (code->program)
		return find_in_program(code, symbol, seen_bytes, place);
	return code->elf ? find_in_elf(code, symbol, place) : find_in_image(code, symbol, place);
}

int code_find(const struct code *code, const struct symbol *symbol, u64 seen_bytes,
	      struct place *place)
{
	u64 size = max((u64)symbol->size, seen_bytes);

	*place = (struct place){ .size = size };
	if (find_place(code, symbol, seen_bytes, place))
		return -1;
	if (place->size > CODE_MAX_FUNCTION_BYTES)
		return fail("%s is longer than the limit of %d bytes", symbol->name,
			    CODE_MAX_FUNCTION_BYTES);
	if (place->size < seen_bytes)
		return fail("%s is not the recorded code: its %s ends before the samples do",
			    code->path, symbol->name);
	return 0;
}

/* objdump gets only the instructions: it would follow the links in an untrusted file. */
static int disassemble_program(const struct code *code, const struct place *place,
			       instruction_fn *take_instruction, void *context)
{
	size_t count = place->size / INSTRUCTION_BYTES;
	u32 *words __free = xcalloc(count + 1, sizeof(*words));

	count = program_code(code->program, place->address, words, count);
	return disassemble_bytes(words, count * INSTRUCTION_BYTES, place->address, take_instruction,
				 context);
}

int code_disassemble(const struct code *code, const struct symbol *symbol,
		     const struct place *place, instruction_fn *take_instruction, void *context)
{
	if (code->program)
		return disassemble_program(code, place, take_instruction, context);
	if (code->elf)
		return disassemble_section(code->file->fd, place->section, place->address,
					   place->size, take_instruction, context);
	return disassemble_bytes(code->file->bytes + (symbol->start - symbol->image->base),
				 place->size, place->address, take_instruction, context);
}
