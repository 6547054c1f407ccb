// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/finder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "symbols/access.h"
#include "symbols/debug_file.h"
#include "symbols/vetting.h"
#include "symbols/untrusted.h"

#define MAX_FOLDER_DEPTH 12

/* Each is a start and an end, with the kernel's release between them. */
static const char *const vmlinux_paths[][2] = {
	{ "/usr/lib/debug/boot/vmlinux-", "" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
	{ "/usr/lib/debug/vmlinux-", "" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ "/boot/vmlinux-", "" },
};

static const char *const module_folders[] = { "/usr/lib/debug/lib/modules",
					      "/usr/lib/debug/usr/lib/modules", "/lib/modules" };

struct finder *finder_create(const char *folder, const char *release)
{
	struct finder *finder;
	int root = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : OWN_ROOT;

	if (folder && root < 0) {
		fail_errno("cannot open the folder %s", folder);
		return NULL;
	}
	finder = xcalloc(1, sizeof(*finder));
	finder->root = root;
	finder->folder = folder;
	finder->release = release && *release != '.' && !strchr(release, '/') ? release : NULL;
	finder->room = VETTING_ROOM;
	return finder;
}

void finder_destroy(struct finder *finder)
{
	vector_for_each(path, &finder->modules)
		free(*path);
	free(finder->modules.items);
	if (finder->root != OWN_ROOT)
		close(finder->root);
	free(finder);
}

static int open_file(int root, const char *path)
{
	struct stat about;
	int handle __closed = untrusted_find(root, path, &about);

	return handle < 0 ? -1 : untrusted_open(handle);
}

static int open_with_id(int root, const char *path, const char *build_id)
{
	int fd __closed = open_file(root, path);

	if (fd < 0 || !file_has_build_id(fd, build_id))
		return -1;
	output_protect_input(fd);
	return take_fd(&fd);
}

static int open_below_either(const struct finder *finder, const char *path, const char *build_id)
{
	int fd = open_with_id(finder->root, path, build_id);

	return fd < 0 && finder->folder ? open_with_id(OWN_ROOT, path, build_id) : fd;
}

static char *path_of_build_id(const char *build_id)
{
	return xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id,
			 build_id + strnlen(build_id, 2));
}

int finder_open_program(const struct finder *finder, const struct image *image)
{
	int fd = *image->path == '/' ? open_below_either(finder, image->path, image->build_id) : -1;

	/* People copy the few programs they care about into one folder, without their paths. */
	if (fd < 0 && finder->folder)
		return open_with_id(finder->root, image->name, image->build_id);
	return fd;
}

struct loading {
	struct finder *finder;
	int fd;
	uid_t owner;
};

/* A relative @path starts at the folder of the file that names it. */
static int open_beside(int fd, const char *path, const char *build_id)
{
	char *own __free = access_real_path(fd);
	char *joined __free =
		own ? xasprintf("%.*s%s", (int)(basename(own) - own), own, path) : NULL;

	return joined ? open_with_id(OWN_ROOT, joined, build_id) : -1;
}

static int open_shared(void *context, const char *path, const char *build_id)
{
	const struct loading *loading = context;
	char *usual __free = path_of_build_id(build_id);
	int fd __closed = open_below_either(loading->finder, usual, build_id);

	if (fd < 0 && *path == '/')
		fd = open_below_either(loading->finder, path, build_id);
	else if (fd < 0)
		fd = open_beside(loading->fd, path, build_id);
	if (fd < 0 || !access_allows(fd, loading->owner))
		return -1;
	return vet_for_libdw(fd, &loading->finder->room);
}

/* @fd may be -1. Only a kernel module may need relocating, which makes libdw read much more. */
static struct dwarf_file *load_file(struct finder *finder, int fd, bool may_be_module)
{
	struct dwarf_file *file __scoped(dwarf_file_destroy) = NULL;
	struct loading loading = { .finder = finder, .fd = fd };
	int steady __closed = -1;
	struct stat about;

	if (fd < 0 || fstat(fd, &about) || !file_may_have_dwarf(fd))
		return NULL;
	steady = vet_for_libdw(fd, &finder->room);
	if (steady < 0 || (!may_be_module && file_is_relocatable(steady)))
		return NULL;
	file = dwarf_file_create(steady, "debug information");
	if (!file)
		return NULL;
	file->owner = loading.owner = about.st_uid;
	return dwarf_file_load(file, open_shared, &loading) ? take(file) : NULL;
}

static struct dwarf_file *load_path(struct finder *finder, const char *path,
				    const struct image *image)
{
	int fd __closed = open_below_either(finder, path, image->build_id);

	return load_file(finder, fd, !image_is_program(image));
}

static struct dwarf_file *load_for_file(struct finder *finder, int fd, const char *path,
					bool may_be_module)
{
	struct dwarf_file *file = load_file(finder, fd, may_be_module);
	int separate __closed = file ? -1 : debug_file_open(fd, path, finder->root);

	return file ?: load_file(finder, separate, may_be_module);
}

struct dwarf_file *finder_load_for_file(struct finder *finder, int fd, const char *path)
{
	return load_for_file(finder, fd, path, file_is_relocatable(fd));
}

static struct dwarf_file *load_kernel(struct finder *finder, const struct image *image)
{
	struct dwarf_file *file = finder->folder ? load_path(finder, "/vmlinux", image) : NULL;

	for (size_t i = 0; !file && finder->release && i < ARRAY_SIZE(vmlinux_paths); i++) {
		char *path __free = xasprintf("%s%s%s", vmlinux_paths[i][0], finder->release,
					      vmlinux_paths[i][1]);

		file = load_path(finder, path, image);
	}
	return file;
}

/* Lists the modules in the folder @path below @top, and in so many levels under it. */
static void list_folder(struct finder *finder, const char *top, const char *path, int levels)
{
	char *whole __free = xasprintf("%s%s", top, path);
	DIR *folder = opendir(whole);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char *inner __free = xasprintf("%s/%s", path, entry->d_name);

		if (!fnmatch("*.ko?(.gz|.xz|.zst|.debug)", entry->d_name, FNM_EXTMATCH))
			*vector_add(&finder->modules) = take(inner);
		else if (levels && entry->d_type == DT_DIR && *entry->d_name != '.')
			list_folder(finder, top, inner, levels - 1);
	}
	closedir(folder);
}

static void list_modules(struct finder *finder)
{
	finder->has_listed_modules = true;
	if (finder->folder)
		list_folder(finder, finder->folder, "", 0);
	for (size_t i = 0; finder->release && i < ARRAY_SIZE(module_folders); i++) {
		char *path __free = xasprintf("%s/%s", module_folders[i], finder->release);

		if (finder->folder)
			list_folder(finder, finder->folder, path, MAX_FOLDER_DEPTH);
		list_folder(finder, "", path, MAX_FOLDER_DEPTH);
	}
}

/* The kernel turns each dash in the file's name into an underscore. */
static bool is_file_of(const char *path, const char *module)
{
	const char *name = basename(path);

	for (; *module; name++, module++)
		if (*module != (*name == '-' ? '_' : *name))
			return false;
	return text_starts_with(name, ".ko");
}

static struct dwarf_file *load_packed(struct finder *finder, int root, const char *path,
				      const struct image *image)
{
	int packed __closed = open_file(root, path);
	int fd __closed = packed < 0 ? -1 : vet_unpack(packed, finder->room);

	return fd >= 0 && file_has_build_id(fd, image->build_id) ? load_file(finder, fd, true) :
								   NULL;
}

static struct dwarf_file *load_module(struct finder *finder, const struct image *image)
{
	struct dwarf_file *file = NULL;

	if (!finder->has_listed_modules)
		list_modules(finder);
	vector_for_each(path, &finder->modules) {
		if (file || !is_file_of(*path, image->name))
			continue;
		file = load_packed(finder, finder->root, *path, image);
		if (!file && finder->folder)
			file = load_packed(finder, OWN_ROOT, *path, image);
	}
	return file;
}

static struct dwarf_file *load_program(struct finder *finder, const struct image *image)
{
	int fd __closed = finder_open_program(finder, image);

	return fd < 0 ? NULL : load_for_file(finder, fd, image->path, false);
}

struct dwarf_file *finder_load(struct finder *finder, const struct image *image)
{
	const char *id = image->build_id;
	char *path __free = path_of_build_id(id);
	struct dwarf_file *file;

	if (!*id || id[strspn(id, "0123456789abcdef")])
		return NULL;
	/* This one serves even if the code itself is gone. */
	file = load_path(finder, path, image);
	if (file)
		return file;
	if (image_is_program(image))
		return load_program(finder, image);
	return strcmp(image->name, KERNEL_IMAGE) ? load_module(finder, image) :
						   load_kernel(finder, image);
}
