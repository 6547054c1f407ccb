// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <ctype.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"

#define MAX_IMAGES 4096

struct kallsyms {
	VECTOR(struct symtab *) images;
	bool live;
};

struct line {
	u64 address;
	enum binding binding;
	const char *name;
	const char *image;
};

static struct symtab **find_image(const struct kallsyms *kallsyms, const char *name)
{
	/* A listing goes on with the image that it added last. */
	for (size_t i = kallsyms->images.count; i--;)
		if (!strcmp(symtab_name(kallsyms->images.items[i]), name))
			return &kallsyms->images.items[i];
	return NULL;
}

struct symtab *kallsyms_image(struct kallsyms *kallsyms, const char *name)
{
	struct symtab **found = find_image(kallsyms, name);

	if (!found) {
		found = vector_add(&kallsyms->images);
		*found = symtab_create(name, kallsyms->live);
	}
	return *found;
}

void kallsyms_forget_image(struct kallsyms *kallsyms, const char *name)
{
	struct symtab **found = find_image(kallsyms, name);

	if (!found)
		return;
	symtab_destroy(*found);
	*found = kallsyms->images.items[--kallsyms->images.count];
}

static enum binding binding_of(char type)
{
	switch (type) {
	case 'T':
		return BINDING_GLOBAL;
	case 't':
		return BINDING_LOCAL;
	case 'W':
	case 'w':
		return BINDING_WEAK;
	default:
		return BINDING_NO_CODE;
	}
}

/* "ffff800080010000 T name", and perhaps a tab and "[module]". */
static bool parse_line(char *text, struct line *line)
{
	char *rest;
	const char *type, *address = strtok_r(text, " \t", &rest);

	type = strtok_r(NULL, " \t", &rest);
	line->name = strtok_r(NULL, " \t", &rest);
	if (!line->name || type[1] || !isxdigit((unsigned char)*address))
		return false;
	line->image = strtok_r(NULL, " \t[]", &rest) ?: KERNEL_IMAGE;
	line->binding = binding_of(*type);
	line->address = strtoull(address, &rest, 16);
	return !*rest;
}

static int read_lines(struct kallsyms *kallsyms, struct reader *reader)
{
	struct line line, previous = { .binding = BINDING_GLOBAL };
	bool has_address = false;
	size_t length;
	char *text;
	int more;

	while ((more = reader_line(reader, &text, &length)) > 0) {
		if (!text[strspn(text, " \t")])
			continue;
		if (strchr(text, '\r'))
			return fail_cr_line_ends(reader->name);
		if (!parse_line(text, &line) || kallsyms->images.count > MAX_IMAGES)
			return fail("%s:%" PRIu64
				    ": expected 'ADDRESS TYPE NAME', as in " RUNNING_KALLSYMS,
				    reader->name, reader->line_number);
		has_address |= line.address;
		/* The kernel's own come in order, so of a run of data only the first ends code. */
		if (line.binding != BINDING_NO_CODE || previous.binding != BINDING_NO_CODE ||
		    line.address < previous.address || strcmp(line.image, KERNEL_IMAGE))
			symtab_add(kallsyms_image(kallsyms, line.image), line.name,
				   (struct symtab_entry){ .start = line.address,
							  .binding = line.binding });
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

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	vector_for_each(image, &kallsyms->images)
		symtab_destroy(*image);
	free(kallsyms->images.items);
	free(kallsyms);
}

const struct symbol *kallsyms_find(struct kallsyms *kallsyms, u64 address)
{
	const struct symbol *found = NULL;

	/* A module's guessed size can reach over another's code. The nearer start is the right one. */
	vector_for_each(image, &kallsyms->images) {
		const struct symbol *symbol = symtab_find(*image, address);

		if (symbol && !strcmp(symbol->image->name, KERNEL_IMAGE))
			return symbol;
		if (symbol && (!found || symbol->start > found->start))
			found = symbol;
	}
	return found;
}
