/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gets a growing file onto its card without waiting for the card, which can stall for longer than
 * the rings last. The kernel's own asynchronous fdatasync needs no thread of ours to be woken.
 */
#ifndef FPSTAT_RECORDING_WRITEBACK_H
#define FPSTAT_RECORDING_WRITEBACK_H

#include <linux/aio_abi.h>

#include "base/types.h"

/* All zeroes is an idle one. */
struct writeback {
	aio_context_t context;
	bool pending;
};

/* These return 0, or -1 with errno set, perhaps for an earlier start. */
int writeback_start(struct writeback *writeback, int fd);
int writeback_finish(struct writeback *writeback, int fd);
void writeback_deinit(struct writeback *writeback);

#endif
