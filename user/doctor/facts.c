// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/reader.h"
#include "base/text.h"
#include "source/live/session.h"

/* What follows the first @prefix in a file, up to one of @ends or the line's end; or NULL. */
static const char *find_in_file(const char *path, const char *prefix, const char *ends)
{
	struct reader *reader __scoped(reader_destroy) = reader_create(path);
	size_t length;
	char *line;

	while (reader && reader_line(reader, &line, &length) > 0) {
		const char *found = strstr(line, prefix);

		if (!found)
			continue;
		found += strlen(prefix);
		return text_intern_length(found, strcspn(found, ends));
	}
	return NULL;
}

static u64 number_in_file(const char *path, const char *prefix, int base)
{
	return strtoull(find_in_file(path, prefix, "") ?: "0", NULL, base);
}

static const char *release_of_headers(const char *folder)
{
	char *path __free = xasprintf("%s/include/generated/utsrelease.h", folder);

	return find_in_file(path, "UTS_RELEASE \"", "\"");
}

static void gather_headers(struct facts *facts)
{
	char *folder __free = xasprintf("/lib/modules/%s/build", facts->release);
	glob_t folders;

	facts->headers_release = release_of_headers(folder);
	if (glob("/lib/modules/*/build", 0, NULL, &folders))
		return;
	for (size_t i = 0; i < folders.gl_pathc; i++)
		if (strcmp(folders.gl_pathv[i], folder))
			facts->other_headers =
				release_of_headers(folders.gl_pathv[i]) ?: facts->other_headers;
	globfree(&folders);
}

static void gather_module(struct facts *facts)
{
	char *index __free = xasprintf("/lib/modules/%s/modules.dep", facts->release);
	struct fpsample_info info = { .size = sizeof(info) };
	int fd = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);

	facts->open_errno = fd < 0 ? errno : 0;
	if (fd >= 0) {
		facts->abi = ioctl(fd, FPSAMPLE_IOC_INFO, &info) ? 0 : info.abi;
		close(fd);
	}
	if (facts->abi == FPSAMPLE_ABI)
		facts->module_lacks = session_missing_features(info.flags);
	facts->lacks_cgroups =
		info.flags & FPSAMPLE_CONFIG_TASKS && !(info.flags & FPSAMPLE_CONFIG_CGROUPS);
	facts->module_loaded = !access("/sys/module/fpsample", F_OK);
	facts->module_version = find_in_file("/sys/module/fpsample/version", "", "");
	facts->module_installed = find_in_file(index, "/fpsample.ko", "");
}

void facts_gather(struct facts *facts)
{
	u64 capabilities = number_in_file("/proc/self/status", "CapEff:\t", 16);
	struct timespec resolution;
	struct utsname system;

	uname(&system);
	clock_getres(CLOCK_MONOTONIC, &resolution);
	*facts = (struct facts){
		.machine = text_intern(system.machine),
		.release = text_intern(system.release),
		.program_bits = sizeof(long) * CHAR_BIT,
		.perfmon_capable = capabilities & (1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN),
		.has_kallsyms = !access("/proc/kallsyms", R_OK),
		.addresses_visible = number_in_file("/proc/kallsyms", "", 16),
		.kptr_restrict = number_in_file("/proc/sys/kernel/kptr_restrict", "", 10),
		.lockdown = find_in_file("/sys/kernel/security/lockdown", "[", "]"),
		.timer_resolution_ns = timespec_ns(&resolution),
	};
	gather_headers(facts);
	gather_module(facts);
}
