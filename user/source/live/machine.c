// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/machine.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/reader.h"
#include "base/text.h"
#include "base/units.h"

static const char *board_model(void)
{
	struct reader *reader __scoped(reader_destroy) = reader_create("/proc/device-tree/model");
	size_t length;
	char *line;

	return reader && reader_line(reader, &line, &length) > 0 ? text_intern(line) : NULL;
}

void machine_describe(struct origin *origin)
{
	struct utsname kernel;
	struct timespec now;

	uname(&kernel);
	origin->kernel_release = text_intern(kernel.release);
	origin->kernel_version = text_intern(kernel.version);
	origin->machine = board_model();

	clock_gettime(CLOCK_REALTIME, &now);
	origin->start_unix_ns =
		now.tv_sec * NSEC_PER_SEC + now.tv_nsec - monotonic_ns() + origin->start_ns;
}
