// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lines.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/output.h"
#include "base/text.h"
#include "symbols/access.h"
#include "symbols/untrusted.h"

#define MAX_SOURCE_BYTES (16 << 20)

struct source_file {
	VECTOR(const char *) lines;
};

struct lines *lines_create(int fd, const char *path, struct finder *finder)
{
	struct finder *usual __scoped(finder_destroy) = finder ? NULL : finder_create(NULL, NULL);
	struct lines *lines = xcalloc(1, sizeof(*lines));
	struct stat about;

	if (!fstat(fd, &about)) {
		lines->owner = about.st_uid;
		lines->file = finder_load_for_file(finder ?: usual, fd, path);
	}
	return lines;
}

void lines_destroy(struct lines *lines)
{
	struct source_file *file;

	table_for_each(file, &lines->sources)
		free(file->lines.items);
	table_clear(&lines->sources);
	if (lines->file)
		dwarf_file_destroy(lines->file);
	free(lines);
}

bool lines_find(const struct lines *lines, u64 address, struct source_line *line)
{
	Dwarf_Die *unit = lines->file ? dwarf_file_unit(lines->file, address) : NULL;
	Dwarf_Line *found = unit ? dwarf_getsrc_die(unit, address) : NULL;
	Dwarf_Attribute directory;

	*line = (struct source_line){};
	if (!found || dwarf_lineno(found, &line->number))
		return false;
	line->file = dwarf_linesrc(found, NULL, NULL);
	line->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &directory));
	return line->file && line->number;
}

/* For free(), or NULL. The files of /proc have no size, and so nothing is read of them. */
static char *read_text(const struct lines *lines, const char *path)
{
	struct stat about;
	int handle __closed = untrusted_find(OWN_ROOT, path, &about), fd __closed = -1;
	char *text __free = NULL;

	if (handle < 0 || !about.st_size || about.st_size > MAX_SOURCE_BYTES ||
	    !access_allows(handle, lines->owner) || !access_allows(handle, lines->file->owner))
		return NULL;
	fd = untrusted_open(handle);
	text = xcalloc(about.st_size + 1, 1);
	if (pread(fd, text, about.st_size, 0) < 0)
		return NULL;
	output_protect_input(fd);
	return take(text);
}

static void split_lines(struct source_file *file, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		line[strcspn(line, "\r")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		*vector_add(&file->lines) = text_intern(line + strspn(line, " "));
	}
}

const char *lines_text(struct lines *lines, const struct source_line *line)
{
	char *path __free = *line->file == '/' ?
				    xstrdup(line->file) :
				    xasprintf("%s/%s", line->directory ?: ".", line->file);
	size_t index = line->number - 1;
	bool added;
	struct source_file *file =
		table_intern(&lines->sources, path, strlen(path), sizeof(*file), &added);
	char *text __free = added ? read_text(lines, path) : NULL;

	split_lines(file, text);
	return index < file->lines.count ? file->lines.items[index] : "";
}
