// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/machine.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/reader.h"
#include "base/text.h"
#include "base/units.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NS_INODE 0xeffffffcU
#define MAX_READING_NS (10 * NSEC_PER_MSEC)

static const char *first_line(const char *path)
{
	struct reader *reader __scoped(reader_destroy) = reader_create(path);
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

u64 machine_resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	u64 pages = 0;

	if (!file)
		return 0;
	if (fscanf(file, "%*u %" SCNu64, &pages) != 1)
		pages = 0;
	fclose(file);
	return pages * getpagesize();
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

void machine_date(struct origin *origin)
{
	u64 before_ns, unix_ns;

	/* A preemption between the readings would pass for a step of the calendar. */
	do {
		before_ns = monotonic_ns();
		unix_ns = calendar_now_ns();
		origin->boot_unix_ns = unix_ns - clock_ns(CLOCK_BOOTTIME);
	} while (monotonic_ns() - before_ns > MAX_READING_NS);
	origin->start_unix_ns = unix_ns - before_ns + origin->start_ns;
}

bool machine_is_synchronised(void)
{
	struct timex state = {};

	return adjtimex(&state) >= 0 && !(state.status & STA_UNSYNC);
}

const char *machine_boot_id(void)
{
	return first_line("/proc/sys/kernel/random/boot_id");
}

void machine_describe(struct origin *origin)
{
	struct utsname kernel;

	uname(&kernel);
	origin->kernel_release = text_intern(kernel.release);
	origin->kernel_version = text_intern(kernel.version);
	origin->host = text_intern(kernel.nodename);
	origin->machine = first_line("/proc/device-tree/model");
	origin->boot_id = machine_boot_id();
	machine_date(origin);
}
