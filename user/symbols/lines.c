// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lines.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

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
