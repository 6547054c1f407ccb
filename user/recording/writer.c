// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/units.h"

static int fail_to_write(const struct writer *writer)
{
	const char *name = writer->output->name;

	if (writer->output->is_draft || !writer->bytes)
		return output_fail(writer->output);
	return fail("cannot write %s: %s; its first %" PRIu64 " bytes still open", name,
		    strerror(errno), writer->bytes);
}

static int write_chunk(struct writer *writer, enum chunk_kind kind, const void *sections,
		       size_t size)
{
	struct buffer *chunk = &writer->chunk;

	chunk->at = chunk->start;
	if (chunk_build(chunk, kind, writer->sequence++, &writer->origin, sections, size))
		return -1;
	if (write_whole(writer->fd, chunk->start, buffer_size(chunk)))
		return fail_to_write(writer);
	writer->bytes += buffer_size(chunk);
	return 0;
}

static int writer_put(struct chunk_sink *sink, const void *sections, size_t size)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (write_chunk(writer, CHUNK_EVENTS, sections, size))
		return -1;
	return writer->output->is_draft && !writer->only_whole ? output_commit(writer->output) : 0;
}

/* Takes the result of the pending sync, if it comes within @timeout. A pipe gives EINVAL. */
static int reap_sync(struct writer *writer, struct timespec *timeout)
{
	struct io_event done;

	if (!writer->is_syncing ||
	    syscall(SYS_io_getevents, writer->aio, 1L, 1L, &done, timeout) != 1)
		return 0;
	writer->is_syncing = false;
	errno = -done.res;
	return done.res < 0 && errno != EINVAL ? fail_to_write(writer) : 0;
}

static int sync_now(const struct writer *writer)
{
	return fdatasync(writer->fd) && errno != EINVAL ? fail_to_write(writer) : 0;
}

/* A card can stall for seconds. The kernel's asynchronous fdatasync wakes no thread of ours. */
int writer_sync(struct writer *writer)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_FDSYNC, .aio_fildes = writer->fd };
	struct iocb *requests[] = { &request };

	if (reap_sync(writer, &(struct timespec){}))
		return -1;
	if (writer->is_syncing)
		return 0;
	if (writer->aio || !syscall(SYS_io_setup, 1L, &writer->aio))
		writer->is_syncing = syscall(SYS_io_submit, writer->aio, 1L, requests) == 1;
	return writer->is_syncing ? 0 : sync_now(writer);
}

int writer_finish(struct writer *writer)
{
	if (write_chunk(writer, CHUNK_END, NULL, 0))
		return -1;
	if (writer->output->is_draft)
		return output_commit(writer->output);
	if (reap_sync(writer, NULL))
		return -1;
	return sync_now(writer);
}

/* Kernel addresses are secrets. Only whoever asked, through sudo or not, may read the file. */
static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	u64 uid, gid;

	/* FAT has no owners, and the file is good without one. */
	if (user && group && !parse_number(user, 0, INT32_MAX, &uid) &&
	    !parse_number(group, 0, INT32_MAX, &gid))
		(void)!fchown(fd, uid, gid);
}

static int open_file(struct writer *writer, const char *path)
{
	writer->output = output_create_recording(path);
	if (!writer->output)
		return -1;
	writer->fd = fcntl(writer->output->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (writer->fd < 0)
		return fail_to_write(writer);
	if (isatty(writer->fd))
		return fail("a recording is not text; send it to a file or a pipe, not a terminal");
	if (writer->output->is_draft)
		give_to_sudo_user(writer->fd);
	if (writer->output->fd == STDOUT_FILENO && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return fail_to_write(writer);
	return 0;
}

struct writer *writer_create(const char *path)
{
	struct writer *writer __scoped(writer_destroy) = xcalloc(1, sizeof(*writer));

	writer->sink.put = writer_put;
	writer->fd = -1;
	return open_file(writer, path) ? NULL : take(writer);
}

void writer_destroy(struct writer *writer)
{
	if (writer->aio)
		syscall(SYS_io_destroy, writer->aio);
	if (writer->fd >= 0)
		close(writer->fd);
	if (writer->output)
		output_destroy(writer->output);
	free(writer->chunk.start);
	free(writer);
}
