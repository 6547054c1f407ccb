// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An index is good for one boot and one load of each module. Its bases are read anew for each run,
 * so the kernel still decides who may see addresses. Whatever goes wrong here only costs time.
 */
#include "source/live/saved_index.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/append.h"
#include "base/descriptor.h"
#include "base/text.h"
#include "source/live/machine.h"
#include "version.h"

#define INDEX_NAME "kernel.index"

DEFINE_SCOPED(FILE *, fclose)

static void layout_deinit(struct kernel_layout *layout)
{
	free(layout->identity);
	free(layout->images.items);
}

/* A reader would fetch thousands of lines for the sake of the first. */
static bool add_kernel(struct kernel_layout *layout)
{
	FILE *file __scoped(fclose) = fopen(RUNNING_KALLSYMS, "re");
	const char *boot_id = machine_boot_id();
	u64 base;

	if (!file || !boot_id || fscanf(file, "%" SCNx64, &base) != 1 || !base)
		return false;
	*vector_add(&layout->images) = (struct loaded_image){ KERNEL_IMAGE, base };
	append(&layout->identity, "fpstat " FPSAMPLE_VERSION " %s\n", boot_id);
	return true;
}

/*
 * sysfs never gives an inode's number twice, so that tells one load from the next, even of the same
 * file at the same address. Only a live module's functions are settled: one that loads has init code.
 */
static bool add_module(struct kernel_layout *layout, const char *line)
{
	char name[FPSAMPLE_MODULE_NAME_LEN], *folder __free = NULL;
	struct stat status;
	u64 base;

	if (sscanf(line, "%63s %*s %*s %*s Live %" SCNx64, name, &base) != 2 || !base)
		return false;
	folder = xasprintf("/sys/module/%s", name);
	if (stat(folder, &status))
		return false;
	*vector_add(&layout->images) = (struct loaded_image){ text_intern(name), base };
	append(&layout->identity, "%s %" PRIu64 "\n", name, (u64)status.st_ino);
	return true;
}

static bool layout_read(struct kernel_layout *layout)
{
	FILE *file __scoped(fclose) = fopen("/proc/modules", "re");
	char *line __free = NULL;
	size_t size = 0;

	if (!file || !add_kernel(layout))
		return false;
	while (getline(&line, &size, file) > 0)
		if (!add_module(layout, line))
			return false;
	return !ferror(file);
}

/* Returns a folder that nobody else can write in, or -1. It is in memory, and spares the card. */
static int open_folder(void)
{
	char *path __free =
		geteuid() ? xasprintf("/run/user/%u/fpstat", geteuid()) : xstrdup("/run/fpstat");
	int folder __closed = -1;
	struct stat status;

	mkdir(path, 0700);
	folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fstat(folder, &status) || status.st_uid != geteuid() ||
	    status.st_mode & (S_IWGRP | S_IWOTH))
		return -1;
	return take_fd(&folder);
}

static struct kernel_index *load(int folder, const struct kernel_layout *layout)
{
	int fd __closed =
		openat(folder, INDEX_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? NULL : kernel_index_create(fd, layout);
}

/* The file gets its name once it is whole. Whoever has the old one open keeps that. */
static struct kernel_index *save(int folder, struct kallsyms *kallsyms,
				 const struct kernel_layout *layout)
{
	int fd __closed = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);

	if (fd < 0 || !kernel_index_write(fd, kallsyms, layout))
		return NULL;
	unlinkat(folder, INDEX_NAME, 0);
	(void)!linkat(AT_FDCWD, path, folder, INDEX_NAME, AT_SYMLINK_FOLLOW);
	return kernel_index_create(fd, layout);
}

/* kallsyms counts its way through the modules, so it skips lines if one comes or goes meanwhile. */
static bool stood_still(const struct session *session, const struct kernel_layout *before)
{
	struct kernel_layout after __cleanup(layout_deinit) = {};

	return layout_read(&after) && !strcmp(after.identity, before->identity) &&
	       !session_saw_modules(session);
}

int saved_index_get(const struct session *session, struct kernel_index **index,
		    struct kallsyms **kallsyms)
{
	struct kernel_layout layout __cleanup(layout_deinit) = {};
	int folder __closed = layout_read(&layout) ? open_folder() : -1;

	*index = folder < 0 ? NULL : load(folder, &layout);
	if (!*index) {
		*kallsyms = kallsyms_read(RUNNING_KALLSYMS);
		if (!*kallsyms)
			return -1;
		if (folder >= 0 && stood_still(session, &layout))
			*index = save(folder, *kallsyms, &layout);
		if (!*index)
			return 0;
		kallsyms_destroy(*kallsyms);
		malloc_trim(0);
	}
	*kallsyms = kallsyms_create_running();
	return 0;
}
