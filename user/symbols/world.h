/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The traced machine's tasks and address spaces. A container lists how they change, and the
 * decoder replays that up to each chunk's time.
 */
#ifndef FPSTAT_SYMBOLS_WORLD_H
#define FPSTAT_SYMBOLS_WORLD_H

#include "event/event.h"
#include "symbols/files.h"

/* A process's space is named by its pid, and the kernel's by this, as in perf.data. */
#define KERNEL_SPACE (-1)
/* The kernel as kcore or vmlinux has it. Where this has code, perf's records do not count. */
#define KERNEL_IMAGE_SPACE (-2)

struct space {
	VECTOR(struct mapping) mappings; /* in order, and without overlaps */
};

enum change_kind {
	CHANGE_MAP,  /* @mapping covers what the space @pid had there */
	CHANGE_NAME, /* the task @tid of @pid is called @name, unless that is NULL */
	CHANGE_FORK, /* @tid of @pid starts as a copy of @parent_tid of @parent_pid */
};

struct change {
	u64 time_ns;
	u64 position; /* in the input, which orders what has the same time */
	enum change_kind kind;
	s32 pid, tid;
	s32 parent_pid, parent_tid;
	const char *name; /* interned */
	struct mapping mapping;
};

/* All zeroes is an empty world. */
struct world {
	VECTOR(struct change) changes;
	/* private */
	size_t applied;
	struct table spaces, tasks;
};

void world_clear(struct world *world);
/* Goes back to before the first change. */
void world_rewind(struct world *world);
/* Applies the changes up to this moment. Mappings found earlier are no longer valid. */
void world_advance(struct world *world, u64 time_ns, u64 position);

/* Never NULL. These last until the next rewind. A task's name follows the changes. */
struct space *world_space(struct world *world, s32 pid);
const struct task *world_task(struct world *world, s32 tid);

const struct mapping *space_find(const struct space *space, u64 address);

#endif
