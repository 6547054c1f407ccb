// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/trace/source_lines.h"

#include "base/error.h"
#include "base/text.h"
#include "symbols/lines.h"

static struct file_line look_up(struct source_lines *lines, const struct code_file *file,
				u64 address)
{
	uintptr_t key = (uintptr_t)file;
	struct source_line line;
	bool added;
	struct lines **its =
		table_intern(&lines->by_file, &key, sizeof(key), sizeof(struct lines *), &added);

	if (added)
		*its = lines_create(file->fd, file->name);
	if (!*its || !lines_find(*its, address, &line))
		return (struct file_line){};
	lines->found_any = true;
	return (struct file_line){ text_intern(line.file), line.number };
}

struct file_line source_lines_find(struct source_lines *lines, const struct mapping *mapping,
				   u64 address)
{
	u64 key[] = { (uintptr_t)mapping->part->file, 0 };
	struct file_line *line;
	bool added;

	if (!mapping_link_address(mapping, address, &key[1]))
		return (struct file_line){};
	line = table_intern(&lines->by_address, key, sizeof(key), sizeof(*line), &added);
	if (added)
		*line = look_up(lines, mapping->part->file, key[1]);
	return *line;
}

void source_lines_finish(struct source_lines *lines)
{
	struct lines **its;

	if (!lines->found_any)
		notice("found no source lines; they need the ELF files, built with -g");
	table_for_each(its, &lines->by_file)
		if (*its)
			lines_destroy(*its);
	table_clear(&lines->by_file);
	table_clear(&lines->by_address);
}
