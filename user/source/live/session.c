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
		/* These came together, and a kernel may have no cgroups. */
		{ FPSAMPLE_CONFIG_TASKS, "command lines, parents, cgroups, causes of work" },
		{ FPSAMPLE_CONFIG_USER, "user stacks" },
		{ FPSAMPLE_CONFIG_STEPS, "late threads and locks" },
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
	session->known_flags = info.flags;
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

int session_set_jobs(struct session *session, bool enable)
{
	struct fpsample_jobs jobs = { sizeof(jobs), enable };

	if (ioctl(session->fd, FPSAMPLE_IOC_JOBS, &jobs))
		return fail_errno("cannot %s following background work", enable ? "start" : "stop");
	return 0;
}

/* The last ring is no CPU's: it tells of modules that come and go. */
bool session_saw_modules(const struct session *session)
{
	return session_head(session, session->layout.nr_rings - 1);
}

bool session_look_up(const struct session *session, struct fpsample_lookup *lookup)
{
	lookup->size = sizeof(*lookup);
	return !ioctl(session->fd, FPSAMPLE_IOC_LOOKUP, lookup);
}
