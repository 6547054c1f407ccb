// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/session.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/append.h"
#include "base/error.h"
#include "base/text.h"

struct cursor {
	u64 time_ns; /* of the record at the tail; UINT64_MAX for none */
	const struct fpsample_record *record;
	const char *data;
	u32 *shared_tail;
	u32 head, tail;
};

/* Returns whether it worked. Its complaints are not shown: ours say more. */
static bool modprobe(void)
{
	char *const command[] = { "/sbin/modprobe", "-q", "fpsample", NULL };
	int status;
	pid_t pid;

	return !geteuid() && !posix_spawn(&pid, command[0], NULL, NULL, command, environ) &&
	       waitpid(pid, &status, 0) == pid && !status;
}

static int fail_to_open(int cause)
{
	switch (cause) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail(
			"the fpsample module is not loaded; run 'sudo insmod fpsample.ko' where it was built, or 'sudo modprobe fpsample' if it is installed; 'fpstat doctor' tells more");
	case EACCES:
		return fail("no permission to open " DEVICE_PATH "; run fpstat with sudo");
	case EPERM:
		return fail(
			"no permission to sample: it needs CAP_PERFMON and a kernel that is not locked down; run fpstat with sudo, or see 'fpstat doctor'");
	default:
		errno = cause;
		return fail_errno("cannot open " DEVICE_PATH);
	}
}

int session_open_device(struct fpsample_info *info)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC), cause = errno;

	if (fd < 0 && cause == ENOENT && modprobe()) {
		fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
		cause = errno;
	}
	if (fd < 0)
		return fail_to_open(cause);

	*info = (struct fpsample_info){ .size = sizeof(*info) };
	if (!ioctl(fd, FPSAMPLE_IOC_INFO, info) && info->abi == FPSAMPLE_ABI)
		return fd;
	close(fd);
	return fail(
		DEVICE_PATH
		" speaks ABI %u, and this fpstat ABI %u; build both from one source, then run 'sudo rmmod fpsample' and load the module again",
		info->abi, FPSAMPLE_ABI);
}

static void *map(const struct session *session, u32 offset, u32 size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, session->fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

const char *session_missing_features(u32 flags)
{
	static const struct {
		u32 flag;
		const char *features;
	} additions[] = {
		{ FPSAMPLE_CONFIG_CAUSES,
		  "timer callbacks, kinds of IPI, KVM guests, exact masked time" },
		{ FPSAMPLE_CONFIG_OWN_PIDS, "pid namespaces" },
	};
	char *list __free = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(additions); i++)
		if (!(flags & additions[i].flag))
			append(&list, "%s%s", list ? ", " : "", additions[i].features);
	return list ? text_intern(list) : NULL;
}

/* A module that was loaded before an upgrade gives what it can, and the user hears of the rest. */
static u32 flags_for_module(u32 wanted, const struct fpsample_info *info)
{
	u32 lacking = wanted & ~info->flags;
	const char *missing = session_missing_features(~lacking);

	if (missing)
		notice("the loaded module is older than fpstat, and lacks %s; run 'sudo rmmod fpsample' and load the new one",
		       missing);
	/* It can still name handlers, less exactly. */
	if (lacking & FPSAMPLE_CONFIG_CAUSES)
		wanted |= FPSAMPLE_CONFIG_IRQS;
	return wanted & info->flags;
}

struct session *session_create(const struct fpsample_config *config)
{
	struct session *session __scoped(session_destroy) = xcalloc(1, sizeof(*session));
	struct fpsample_layout *layout = &session->layout;
	struct fpsample_info info;

	session->config = *config;
	session->config.size = sizeof(*config);
	layout->size = sizeof(*layout);
	session->fd = session_open_device(&info);
	if (session->fd < 0)
		return NULL;
	session->config.flags = flags_for_module(config->flags, &info);
	if (ioctl(session->fd, FPSAMPLE_IOC_CONFIGURE, &session->config) ||
	    ioctl(session->fd, FPSAMPLE_IOC_LAYOUT, layout)) {
		if (*session->config.refusal)
			fail("the module refuses: %s", session->config.refusal);
		else
			fail_errno("cannot set up sampling");
		return NULL;
	}
	session->tails =
		map(session, layout->tails_offset, layout->tails_size, PROT_READ | PROT_WRITE);
	session->rings = map(session, layout->rings_offset, layout->rings_size, PROT_READ);
	if (!session->tails || !session->rings) {
		fail_errno("cannot map the rings of " DEVICE_PATH);
		return NULL;
	}
	session->cursors = xcalloc(layout->nr_rings, sizeof(*session->cursors));
	return take(session);
}

void session_destroy(struct session *session)
{
	if (session->rings)
		munmap((void *)session->rings, session->layout.rings_size);
	if (session->tails)
		munmap(session->tails, session->layout.tails_size);
	if (session->fd >= 0)
		close(session->fd);
	free(session->cursors);
	free(session);
}

int session_start(struct session *session)
{
	if (ioctl(session->fd, FPSAMPLE_IOC_START, 0) ||
	    ioctl(session->fd, FPSAMPLE_IOC_LAYOUT, &session->layout))
		return fail_errno("cannot start sampling");
	return 0;
}

int session_stop(struct session *session)
{
	return ioctl(session->fd, FPSAMPLE_IOC_STOP, 0) ? fail_errno("cannot stop sampling") : 0;
}

bool session_look_up(const struct session *session, struct fpsample_lookup *lookup)
{
	lookup->size = sizeof(*lookup);
	return !ioctl(session->fd, FPSAMPLE_IOC_LOOKUP, lookup);
}

static void cursor_peek(struct cursor *cursor, u32 data_size)
{
	cursor->record = (const void *)(cursor->data + (cursor->tail & (data_size - 1)));
	cursor->time_ns = cursor->tail == cursor->head ? UINT64_MAX : cursor->record->time_ns;
}

static void cursor_refresh(const struct session *session, u32 ring)
{
	const struct fpsample_layout *layout = &session->layout;
	const char *start = session->rings + (size_t)ring * layout->ring_stride;
	struct cursor *cursor = &session->cursors[ring];

	cursor->data = start + layout->data_offset;
	cursor->shared_tail = (u32 *)(session->tails + (size_t)ring * layout->tail_stride);
	/* Pairs with the release in fpsample_ring_commit(). */
	cursor->head = __atomic_load_n((const u32 *)start, __ATOMIC_ACQUIRE);
	cursor_peek(cursor, layout->data_size);
}

/* The ring with the oldest record, which stays so before @until_ns. NULL if none is old enough. */
static struct cursor *oldest_cursor(const struct session *session, u64 *until_ns)
{
	struct cursor *oldest = session->cursors;

	for (u32 i = 1; i < session->layout.nr_rings; i++) {
		struct cursor *cursor = &session->cursors[i];
		u64 later_ns = max(cursor->time_ns, oldest->time_ns);

		if (later_ns < *until_ns)
			*until_ns = later_ns + 1;
		if (cursor->time_ns < oldest->time_ns)
			oldest = cursor;
	}
	return oldest->time_ns < *until_ns ? oldest : NULL;
}

int session_drain(struct session *session, u64 horizon_ns,
		  int (*consume)(void *context, const struct fpsample_record *record),
		  void *context)
{
	const u32 data_size = session->layout.data_size;

	for (u32 i = 0; i < session->layout.nr_rings; i++)
		cursor_refresh(session, i);
	for (;;) {
		u64 until_ns = horizon_ns;
		struct cursor *cursor = oldest_cursor(session, &until_ns);

		if (!cursor)
			return 0;
		do {
			if (consume(context, cursor->record))
				return -1;
			cursor->tail += cursor->record->size;
			/* Pairs with the acquire in fpsample_ring_used(). */
			__atomic_store_n(cursor->shared_tail, cursor->tail, __ATOMIC_RELEASE);
			cursor_peek(cursor, data_size);
		} while (cursor->time_ns < until_ns);
	}
}
