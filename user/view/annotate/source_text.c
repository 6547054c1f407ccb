// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/annotate/source_text.h"

#include <sys/stat.h>

#include "base/reader.h"
#include "base/text.h"

#define MAX_SOURCE_BYTES (16 << 20)

struct source_file {
	VECTOR(const char *) lines;
};

static void read_source(struct source_file *file, const char *path)
{
	struct reader *reader __scoped(reader_destroy) = NULL;
	struct stat about;
	size_t length;
	char *line;

	/* The path comes from the debug information, and could name a pipe or a device. */
	if (stat(path, &about) || !S_ISREG(about.st_mode) || !about.st_size ||
	    about.st_size > MAX_SOURCE_BYTES)
		return;
	reader = reader_create(path);
	while (reader && reader_line(reader, &line, &length) > 0) {
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		*vector_add(&file->lines) = text_intern(line + strspn(line, " "));
	}
}

const char *source_text_find(struct source_text *sources, const struct source_line *line)
{
	char *path __free = *line->file == '/' ?
				    xstrdup(line->file) :
				    xasprintf("%s/%s", line->directory ?: ".", line->file);
	size_t index = line->number - 1;
	bool added;
	struct source_file *file =
		table_intern(&sources->files, path, strlen(path), sizeof(*file), &added);

	if (added)
		read_source(file, path);
	return index < file->lines.count ? file->lines.items[index] : "";
}

void source_text_clear(struct source_text *sources)
{
	struct source_file *file;

	table_for_each(file, &sources->files)
		free(file->lines.items);
	table_clear(&sources->files);
}
