// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static FILE *open_temporary(struct output *output, mode_t mode)
{
	char *name __free = xasprintf("%s.XXXXXX", output->path);
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd < 0)
		return NULL;
	output->temporary = take(name);
	/* FAT has no modes, and the file is good without one. */
	(void)fchmod(fd, mode);
	return fdopen(fd, "w");
}

struct output *output_create(const char *path)
{
	struct output *output __scoped(output_destroy) = xcalloc(1, sizeof(*output));
	struct stat old;

	if (!path || !strcmp(path, "-")) {
		output->path = xstrdup("standard output");
		output->file = stdout;
		return take(output);
	}
	output->path = realpath(path, NULL) ?: xstrdup(path);
	if (stat(path, &old))
		output->file = open_temporary(output, default_mode());
	else if (S_ISREG(old.st_mode))
		output->file = open_temporary(output, old.st_mode & 0777);
	else
		output->file = fopen(path, "we");
	if (!output->file) {
		fail_errno("cannot write %s", path);
		return NULL;
	}
	return take(output);
}

int output_commit(struct output *output)
{
	if (fflush(output->file) || ferror(output->file))
		return fail_errno("cannot write %s", output->path);
	if (!output->temporary)
		return 0;
	if (fsync(fileno(output->file)) || rename(output->temporary, output->path))
		return fail_errno("cannot write %s", output->path);
	free(take(output->temporary));
	return 0;
}

void output_destroy(struct output *output)
{
	if (output->file && output->file != stdout)
		fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->path);
	free(output);
}
