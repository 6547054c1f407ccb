// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/machine.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/reader.h"
#include "base/text.h"
#include "base/units.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NS_INODE 0xeffffffcU

static const char *board_model(void)
{
	struct reader *reader __scoped(reader_destroy) = reader_create("/proc/device-tree/model");
	size_t length;
	char *line;

	return reader && reader_line(reader, &line, &length) > 0 ? text_intern(line) : NULL;
}

/* The offsets in /proc are those of the children's namespace, which Linux 6.1 does not enter at exec. */
static bool shares_clock_with_children(void)
{
	struct stat own, children;

	return !stat("/proc/self/ns/time", &own) &&
	       !stat("/proc/self/ns/time_for_children", &children) && own.st_ino == children.st_ino;
}

s64 machine_clock_offset_ns(void)
{
	struct reader *reader __scoped(reader_destroy) = NULL;
	s64 seconds, nanoseconds;
	size_t length;
	char *line;

	if (shares_clock_with_children())
		reader = reader_create("/proc/self/timens_offsets");
	while (reader && reader_line(reader, &line, &length) > 0)
		if (sscanf(line, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) == 2)
			return seconds * (s64)NSEC_PER_SEC + nanoseconds;
	return 0;
}

bool machine_has_own_pids(void)
{
	struct stat own;

	return !stat("/proc/self/ns/pid", &own) && own.st_ino != INITIAL_PID_NS_INODE;
}

bool machine_may_trace(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) && sets->effective & CAP_TO_MASK(CAP_SYS_PTRACE);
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
