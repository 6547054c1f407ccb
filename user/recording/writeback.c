// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/writeback.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* EINVAL means that there is nothing to sync, as with a pipe. */
static int sync_now(int fd)
{
	return fdatasync(fd) && errno != EINVAL ? -1 : 0;
}

/* Takes the result of the pending request, if it comes within @timeout. */
static int reap(struct writeback *writeback, struct timespec *timeout)
{
	struct io_event done;

	if (!writeback->pending ||
	    syscall(SYS_io_getevents, writeback->context, 1L, 1L, &done, timeout) != 1)
		return 0;
	writeback->pending = false;
	errno = -done.res;
	return done.res < 0 && errno != EINVAL ? -1 : 0;
}

int writeback_start(struct writeback *writeback, int fd)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_FDSYNC, .aio_fildes = fd };
	struct iocb *requests[] = { &request };

	if (reap(writeback, &(struct timespec){}))
		return -1;
	if (writeback->pending)
		return 0;
	if (writeback->context || !syscall(SYS_io_setup, 1L, &writeback->context))
		writeback->pending = syscall(SYS_io_submit, writeback->context, 1L, requests) == 1;
	return writeback->pending ? 0 : sync_now(fd);
}

int writeback_finish(struct writeback *writeback, int fd)
{
	if (reap(writeback, NULL))
		return -1;
	return sync_now(fd);
}

void writeback_deinit(struct writeback *writeback)
{
	if (writeback->context)
		syscall(SYS_io_destroy, writeback->context);
}
