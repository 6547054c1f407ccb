// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lines.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"

#define MAX_SOURCE_BYTES (16 << 20)

struct source_file {
	VECTOR(const char *) lines;
};

/* The standard search would also ask servers. */
static const Dwfl_Callbacks local_files = {
	.find_debuginfo = dwfl_build_id_find_debuginfo,
	.section_address = dwfl_offline_section_address,
};

struct lines *lines_create(int fd, const char *name)
{
	struct lines *lines __scoped(lines_destroy) = xcalloc(1, sizeof(*lines));
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	lines->session = dwfl_begin(&local_files);
	if (own_fd >= 0)
		lines->module = dwfl_report_elf(lines->session, name, name, own_fd, 0, true);
	if (!lines->module) {
		fail("cannot read %s: %s", name, dwfl_errmsg(-1));
		close(own_fd);
		return NULL;
	}
	dwfl_report_end(lines->session, NULL, NULL);
	return take(lines);
}

void lines_destroy(struct lines *lines)
{
	struct source_file *file;

	table_for_each(file, &lines->sources)
		free(file->lines.items);
	table_clear(&lines->sources);
	dwfl_end(lines->session);
	free(lines);
}

bool lines_find(const struct lines *lines, u64 address, struct source_line *line)
{
	Dwfl_Line *found = dwfl_module_getsrc(lines->module, address);

	*line = (struct source_line){};
	if (!found)
		return false;
	line->file = dwfl_lineinfo(found, NULL, &line->number, NULL, NULL, NULL);
	line->directory = dwfl_line_comp_dir(found);
	return line->file && line->number;
}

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

const char *lines_text(struct lines *lines, const struct source_line *line)
{
	char *path __free = *line->file == '/' ?
				    xstrdup(line->file) :
				    xasprintf("%s/%s", line->directory ?: ".", line->file);
	size_t index = line->number - 1;
	bool added;
	struct source_file *file =
		table_intern(&lines->sources, path, strlen(path), sizeof(*file), &added);

	if (added)
		read_source(file, path);
	return index < file->lines.count ? file->lines.items[index] : "";
}
