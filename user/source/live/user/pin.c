// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/pin.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "symbols/untrusted.h"

struct search {
	const struct code_range *range;
	const struct mapper *mapper;
	struct pin pin;
};

/* A board without a clock battery boots in the past, so a time that is yet to come is no change. */
static bool is_since(const struct timespec *time, u64 since_ns)
{
	return clock_ns(CLOCK_REALTIME) - timespec_ns(time) < monotonic_ns() - since_ns;
}

/* These tell stat() of another device than a mapping shows. */
static bool hides_device(int handle)
{
	struct statfs about;

	return !fstatfs(handle, &about) &&
	       (about.f_type == OVERLAYFS_SUPER_MAGIC || (u32)about.f_type == BTRFS_SUPER_MAGIC);
}

static void keep(struct search *search, int handle, const struct stat *about)
{
	search->pin = (struct pin){ handle, about->st_size, timespec_ns(&about->st_mtim) };
}

/* An inode's number is used again, so one that has changed since it was mapped may be another. */
static bool find_below(struct search *search, int root, bool trust_device)
{
	const struct code_range *range = search->range;
	struct stat about;
	int handle __closed = untrusted_find(root, range->path, &about);

	/* An overlay may put its layer's number in the high bits. */
	if (handle < 0 || (u32)about.st_ino != (u32)range->inode ||
	    is_since(&about.st_ctim, search->mapper->mapped_ns))
		return false;
	if (about.st_dev != range->device && !(trust_device && hides_device(handle)))
		return false;
	keep(search, take_fd(&handle), &about);
	return true;
}

static bool find_in_root_of(struct search *search, s32 pid)
{
	int root __closed = pid ? procfs_open_root(pid) : -1;

	return root >= 0 && find_below(search, root, true);
}

/* The link is named after the range as it is now, which the loader has split since. */
static bool try_mapped_file(void *context, const struct code_range *now)
{
	struct search *search = context;
	char *link __free = NULL;
	int handle __closed = -1;
	struct stat about;

	if (now->inode != search->range->inode ||
	    now->start - now->offset != search->range->start - search->range->offset)
		return true;
	link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->mapper->pid, now->start,
			 now->end);
	handle = untrusted_find(OWN_ROOT, link, &about);
	if (handle >= 0 && (u32)about.st_ino == (u32)now->inode &&
	    !is_since(&about.st_mtim, search->mapper->mapped_ns))
		keep(search, take_fd(&handle), &about);
	return false;
}

struct pin pin_find(const struct code_range *range, const struct mapper *mapper)
{
	struct search search = { range, mapper, NO_PIN };

	if (find_below(&search, OWN_ROOT, false) || find_in_root_of(&search, mapper->pid) ||
	    find_in_root_of(&search, mapper->parent_pid))
		return search.pin;
	procfs_read_code(mapper->pid, try_mapped_file, &search);
	return search.pin;
}

bool pin_is_unchanged(const struct pin *pin)
{
	struct stat about;

	return !fstat(pin->fd, &about) && (u64)about.st_size == pin->size &&
	       timespec_ns(&about.st_mtim) == pin->modified_ns;
}

void pin_drop(struct pin *pin)
{
	if (pin->fd >= 0)
		close(take_fd(&pin->fd));
}
