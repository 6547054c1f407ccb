// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/progress_files.h"

#include "base/progress.h"
#include "base/units.h"

static struct {
	const char *name;
	size_t index, count;
} files;

/* The name comes last, where a long one is cut. */
void progress_read(const char *name, u64 done, u64 size)
{
	double share = min(percent(done, size), 100.0);

	if (files.count > 1)
		progress_show("read %.0f%% of %s", (100 * files.index + share) / files.count,
			      files.name);
	else if (size)
		progress_show("read %.0f%% of %s", share, name);
	else
		progress_show("read %s of %s", format_size(done).text, name);
}

void progress_next_file(const char *name, size_t index, size_t count)
{
	files.name = name;
	files.index = index;
	files.count = count;
	if (count > 1)
		progress_read(name, 0, 0);
}
