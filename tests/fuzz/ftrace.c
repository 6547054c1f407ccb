// SPDX-License-Identifier: GPL-2.0-or-later
/* Any text, through the ftrace reader and the tracker to both views. */
#include <sys/mman.h>
#include <unistd.h>

#include "binder/summary.h"
#include "source/source.h"
#include "view/binder.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct binder_selection selection = { .nr_slowest = 3 };
	struct binder_summary *summary __scoped(binder_summary_destroy) =
		binder_summary_create(&selection);
	int fd = memfd_create("ftrace", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);
	struct source *source __scoped(source_destroy) = NULL;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	ftrace_format.matches((const char *)data, size);
	source = ftrace_format.open(reader_create(path), path, &(struct file_options){});
	while (source->read(source, &summary->sink) > 0)
		;
	close(fd);
	binder_summary_finish(summary);
	binder_print_text(stdout, summary, 10);
	binder_print_json(stdout, summary);
	return 0;
}
