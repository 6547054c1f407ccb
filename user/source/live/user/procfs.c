// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/procfs.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#define START_TIME_FIELD 22

DEFINE_SCOPED(FILE *, fclose)

static FILE *open_entry(s32 pid, const char *name)
{
	char *path __free = xasprintf("/proc/%d/%s", pid, name);

	return fopen(path, "re");
}

bool procfs_is_ours(void)
{
	char name[16] = "";

	return readlink("/proc/self", name, sizeof(name) - 1) > 0 && atoi(name) == getpid();
}

static bool parse_range(char *line, struct code_range *range)
{
	const char *rights = strchr(line, ' ');
	unsigned int major, minor;
	int path_at = 0;

	/* Most lines are data, and sscanf() is slow. */
	if (!rights || strnlen(rights, 4) < 4 || rights[3] != 'x')
		return false;
	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &range->start, &range->end, &range->offset, &major, &minor, &range->inode,
		   &path_at) != 6)
		return false;
	range->device = makedev(major, minor);
	range->path = line + path_at;
	return range->start < range->end;
}

void procfs_parse_code(FILE *maps, code_range_fn *take_range, void *context)
{
	char *line __free = NULL;
	struct code_range range;
	size_t room = 0;

	while (getline(&line, &room, maps) > 0)
		if (parse_range(line, &range) && !take_range(context, &range))
			return;
}

void procfs_read_code(s32 pid, code_range_fn *take_range, void *context)
{
	FILE *maps __scoped(fclose) = open_entry(pid, "maps");

	if (maps)
		procfs_parse_code(maps, take_range, context);
}

int procfs_open_root(s32 pid)
{
	char *path __free = xasprintf("/proc/%d/root", pid);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The last of each row is the uid that its files get, and its pid in its own namespace. */
static bool read_ids(s32 pid, struct perf_map_owner *owner)
{
	FILE *status __scoped(fclose) = open_entry(pid, "status");
	char *line __free = NULL;
	bool has_uid = false;
	size_t room = 0;

	owner->pid = pid;
	while (status && getline(&line, &room, status) > 0) {
		const char *last = strrchr(line, '\t') ?: "";

		if (text_starts_with(line, "NSpid:"))
			owner->pid = atoi(last);
		if (text_starts_with(line, "Uid:")) {
			owner->uid = strtoul(last, NULL, 10);
			has_uid = true;
		}
	}
	return has_uid;
}

static bool read_start(s32 pid, u64 *unix_ns)
{
	FILE *stat __scoped(fclose) = open_entry(pid, "stat");
	const u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
	char text[1024] = "";
	const char *at;

	if (!stat || !fread(text, 1, sizeof(text) - 1, stat))
		return false;
	/* The second field is the name, which may hold anything. */
	at = strrchr(text, ')');
	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	/* A file's time may lag by a tick. */
	*unix_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
		   (strtoull(at, NULL, 10) - 1) * tick_ns;
	return true;
}

bool procfs_find_owner(s32 pid, struct perf_map_owner *owner)
{
	if (!read_ids(pid, owner) || !read_start(pid, &owner->since_unix_ns))
		return false;
	owner->root = procfs_open_root(pid);
	return owner->root >= 0;
}
