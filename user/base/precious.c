// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/precious.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"
#include "base/magic.h"
#include "base/memory.h"

#define HEAD_BYTES (64 << 10)

struct used_file {
	dev_t device;
	ino_t inode;
	const char *role;
};

static VECTOR(struct used_file) used_files;

static const struct signature {
	const char *magic, *what;
	bool anywhere; /* it still opens when its start is damaged */
} signatures[] = {
	{ CHUNK_MAGIC, "a recording", true },
	{ PERF_DATA_MAGIC, "a recording made by perf", false },
	{ TRACE_CMD_MAGIC, "a recording made by trace-cmd", false },
};

static void add(const struct stat *file, const char *role)
{
	*vector_add(&used_files) = (struct used_file){ file->st_dev, file->st_ino, role };
}

void precious_add_input(int fd)
{
	struct stat file;

	if (!fstat(fd, &file))
		add(&file, "an input");
}

void precious_add_path(const char *path, const char *role)
{
	struct stat file;

	if (!stat(path, &file))
		add(&file, role);
}

/* Sets @found, to NULL for none. Returns whether the file could be opened. */
static bool find_signature(const char *path, const struct signature **found)
{
	char *head __free = xmalloc(HEAD_BYTES);
	gzFile file = gzopen(path, "rbe");
	size_t size;

	*found = NULL;
	if (!file)
		return false;
	size = gzfread(head, 1, HEAD_BYTES, file);
	gzclose(file);
	for (size_t i = 0; i < ARRAY_SIZE(signatures) && !*found; i++) {
		size_t length = strlen(signatures[i].magic);

		if (memmem(head, signatures[i].anywhere ? size : min(size, length),
			   signatures[i].magic, length))
			*found = &signatures[i];
	}
	return true;
}

bool precious_is_ours(const char *path)
{
	const struct signature *signature;

	return find_signature(path, &signature) && signature == &signatures[0];
}

int precious_check(const char *path, bool replaced)
{
	const struct signature *signature;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return 0;
	vector_for_each(used, &used_files)
		if (used->device == file.st_dev && used->inode == file.st_ino)
			return fail("it is %s of this command; choose another name", used->role);
	if (!file.st_size)
		return 0;
	if (!find_signature(path, &signature) && replaced)
		return fail("it may be a recording, and cannot be read (%s); choose another name",
			    strerror(errno));
	if (signature)
		return fail("it is %s; choose another name, or remove it first", signature->what);
	return 0;
}
