// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <ctype.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"
#include "symbols/elf.h"

#define MAX_IMAGES 4096
#define NOTES_BYTES 4096

struct kallsyms {
	VECTOR(struct symtab) images;
	bool live;
};

struct line {
	u64 address;
	enum rank rank;
	const char *name;
	const char *image;
};

static const char *running_build_id(const char *image_name)
{
	char *module_notes __free =
		xasprintf("/sys/module/%s/notes/.note.gnu.build-id", image_name);
	struct reader *reader __scoped(reader_destroy) = reader_create(
		strcmp(image_name, KERNEL_IMAGE) ? module_notes : "/sys/kernel/notes");
	const char *notes;
	ssize_t size = reader ? reader_peek(reader, NOTES_BYTES, &notes) : -1;

	return size > 0 ? build_id_find(notes, size, NULL) : "";
}

struct symtab *kallsyms_image(const struct kallsyms *kallsyms, const char *name)
{
	/* A listing goes on with the image that it added last. */
	for (size_t i = kallsyms->images.count; i--;)
		if (!strcmp(kallsyms->images.items[i].image->name, name))
			return &kallsyms->images.items[i];
	return NULL;
}

/* Mapping symbols, which KVM's hypervisor has with a prefix, and the compiler's labels. */
static bool names_nothing(const char *name)
{
	const char *dollar = strchr(name, '$');

	return (dollar && (dollar == name || dollar[-1] == '_')) || text_starts_with(name, ".L");
}

/* The linker's marks tell where the kernel starts, and where its code ends. */
static void heed_mark(struct symtab *symtab, const char *name, struct symtab_entry *entry)
{
	const struct image *image = symtab->image;

	if (!strcmp(name, "_text"))
		symtab->image = image_intern(image->name, image->build_id, entry->offset);
	/* Before 6.4 kallsyms has no _text. The header before _stext fills one 64 KiB segment. */
	else if (!strcmp(name, "_stext") && !image->base)
		symtab->image = image_intern(image->name, image->build_id, entry->offset - 0x10000);
	if (!strcmp(name, "_etext") || !strcmp(name, "_einittext") ||
	    !strcmp(name, "__exittext_end"))
		entry->rank = RANK_NO_CODE;
}

void kallsyms_add(struct kallsyms *kallsyms, const char *image_name, const char *name,
		  struct symtab_entry entry)
{
	struct symtab *symtab = kallsyms_image(kallsyms, image_name);

	if (!symtab) {
		const char *build_id = kallsyms->live ? running_build_id(image_name) : "";

		symtab = vector_add(&kallsyms->images);
		*symtab = (struct symtab){ .image = image_intern(image_name, build_id, 0),
					   .kind = SYMBOL_KERNEL };
	}
	if (*name == '_')
		heed_mark(symtab, name, &entry);
	entry.is_label = !entry.size;
	if (!names_nothing(name))
		symtab_add(symtab, name, entry);
}

void kallsyms_drop_init(struct kallsyms *kallsyms, const char *image_name)
{
	struct symtab *symtab = kallsyms_image(kallsyms, image_name);

	if (symtab)
		symtab_drop_init(symtab);
}

void kallsyms_forget_image(struct kallsyms *kallsyms, const char *image_name)
{
	struct symtab *symtab = kallsyms_image(kallsyms, image_name);

	if (!symtab)
		return;
	symtab_clear(symtab);
	*symtab = kallsyms->images.items[--kallsyms->images.count];
}

static enum rank rank_of(char type)
{
	switch (type) {
	case 'T':
		return RANK_GLOBAL;
	case 't':
		return RANK_LOCAL;
	case 'W':
	case 'w':
		return RANK_WEAK;
	default:
		return RANK_NO_CODE;
	}
}

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* Ends the word at @text, and returns the start of the next. */
static char *cut_word(char *text)
{
	while ((u8)*text > ' ')
		text++;
	if (*text)
		*text++ = '\0';
	return skip_blanks(text);
}

/* With strtoull() and strtok(), a listing would take as long to parse as the kernel takes to print. */
static char *parse_address(char *text, u64 *address)
{
	u64 value = 0;

	for (; isxdigit((u8)*text); text++)
		value = value << 4 | ((*text & 0xf) + 9 * (*text >> 6));
	*address = value;
	return text;
}

/* "ffff800080010000 T name", and perhaps a tab and "[module]". */
static bool parse_line(char *text, struct line *line)
{
	char *digits = text + (text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0);
	char *end = parse_address(digits, &line->address), *type = skip_blanks(end), *name, *rest;

	if (end == digits || end - digits > 16 || type == end || !*type)
		return false;
	name = skip_blanks(type + 1);
	if (name == type + 1 || !*name)
		return false;
	rest = cut_word(name);
	line->name = name;
	line->image = (*rest ? strtok_r(rest, " \t[]", &rest) : NULL) ?: KERNEL_IMAGE;
	line->rank = rank_of(*type);
	return true;
}

static int read_lines(struct kallsyms *kallsyms, struct reader *reader)
{
	struct line line, previous = { .rank = RANK_GLOBAL };
	bool has_address = false;
	size_t length;
	char *text;
	int more;

	while ((more = reader_line(reader, &text, &length)) > 0) {
		text = skip_blanks(text);
		if (!*text)
			continue;
		if (strchr(text, '\r'))
			return fail_cr_line_ends(reader->name);
		if (!parse_line(text, &line) || kallsyms->images.count > MAX_IMAGES)
			return fail("%s:%" PRIu64
				    ": expected 'ADDRESS TYPE NAME', as in " RUNNING_KALLSYMS,
				    reader->name, reader->line_number);
		has_address |= line.address;
		/* The kernel's own come in order, so of a run of data only the first ends code. */
		if (line.rank != RANK_NO_CODE || previous.rank != RANK_NO_CODE ||
		    line.address < previous.address || strcmp(line.image, KERNEL_IMAGE))
			kallsyms_add(
				kallsyms, line.image, line.name,
				(struct symtab_entry){ .offset = line.address, .rank = line.rank });
		previous = line;
	}
	if (!more && !kallsyms->images.count)
		return fail("%s is empty; copy it with 'sudo cat " RUNNING_KALLSYMS " > FILE'",
			    reader->name);
	if (!more && !has_address)
		return fail(
			"%s hides its addresses; read it as root or with CAP_SYSLOG, and if need be run 'sysctl kernel.kptr_restrict=1'",
			reader->name);
	return more;
}

struct kallsyms *kallsyms_read(const char *path)
{
	struct kallsyms *kallsyms __scoped(kallsyms_destroy) = xcalloc(1, sizeof(*kallsyms));
	struct reader *reader __scoped(reader_destroy) = reader_create(path);

	kallsyms->live = !strcmp(path, RUNNING_KALLSYMS);
	if (!reader || read_lines(kallsyms, reader))
		return NULL;
	/* The first search sorts the table, which would hold up a reader of rings. */
	kallsyms_find(kallsyms, 0);
	return take(kallsyms);
}

struct kallsyms *kallsyms_create_running(void)
{
	return xduplicate(&(struct kallsyms){ .live = true }, sizeof(struct kallsyms));
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	vector_for_each(image, &kallsyms->images)
		symtab_clear(image);
	free(kallsyms->images.items);
	free(kallsyms);
}

const struct symbol *kallsyms_find(struct kallsyms *kallsyms, u64 address)
{
	const struct symbol *found = NULL;

	/* A module's guessed size can reach over another's code. The nearer start is the right one. */
	vector_for_each(image, &kallsyms->images) {
		const struct symbol *symbol = symtab_find(image, 0, address);

		if (symbol && !strcmp(symbol->image->name, KERNEL_IMAGE))
			return symbol;
		if (symbol && (!found || symbol->start > found->start))
			found = symbol;
	}
	return found;
}
