/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a struct binder_event means, and which tracepoint it comes from. */
#ifndef FPSTAT_BINDER_TRACEPOINT_H
#define FPSTAT_BINDER_TRACEPOINT_H

#include "event/event.h"

/*
 * Recordings store these values and the places of the arguments. Arguments that are not listed are
 * 0. Readers skip kinds that they do not know.
 */
enum binder_kind {
	BINDER_SEND = 1,    /* enum binder_send_arg */
	BINDER_RECEIVE = 2, /* the transaction's id */
	BINDER_BUFFER = 3,  /* the id; then the bytes of data, of offsets and of extra buffers */
	BINDER_COMMAND = 4, /* a BC_ number */
	BINDER_RETURN = 5,  /* a BR_ number */
	BINDER_LOCK = 6,    /* the thread starts to wait for the driver's lock, before Linux 4.14 */
	BINDER_LOCKED = 7,
	BINDER_UNLOCK = 8,
	BINDER_EXIT = 9,     /* the thread ends; a process ends with its main thread */
	BINDER_LOST = 10,    /* how many events are missing here; 0 if that is not known */
	BINDER_PROCESS = 11, /* the task is a main thread, whose name is that of its process */
};

enum binder_send_arg {
	SEND_ID = 0,
	SEND_NODE = 1,
	SEND_TO_PID = 2,
	SEND_TO_TID = 3, /* 0 unless it is a reply or a callback */
	SEND_REPLY = 4,
	SEND_FLAGS = 5,
	SEND_CODE = 6,
};

#define BINDER_FLAG_ONE_WAY 0x1

#define TRACEPOINT_MAX_FIELDS 7

struct tracepoint {
	const char *system, *name;
	enum binder_kind kind;
	/* Old kernels lack the fields after these. */
	u32 nr_required;
	/* The field behind each argument, as it is printed and as the binary format names it. */
	struct {
		const char *text, *binary;
	} fields[TRACEPOINT_MAX_FIELDS];
};

#define NR_BINDER_TRACEPOINTS 9
extern const struct tracepoint binder_tracepoints[NR_BINDER_TRACEPOINTS];

/* The task of a BINDER_LOST. */
const struct task *binder_no_task(void);

#endif
