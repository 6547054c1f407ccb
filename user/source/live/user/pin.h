/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the very file that a process has mapped, and never another. Any thread may call it. */
#ifndef FPSTAT_SOURCE_LIVE_USER_PIN_H
#define FPSTAT_SOURCE_LIVE_USER_PIN_H

#include "source/live/user/procfs.h"

/* A file that stays to be had, even if it is deleted. It keeps its file system from unmounting. */
struct pin {
	int fd; /* -1 for none */
	/* As it was when found: */
	u64 size, modified_ns;
};

#define NO_PIN ((struct pin){ .fd = -1 })

struct mapper {
	s32 pid;
	s32 parent_pid; /* whose root may serve once the process is gone; 0 if unknown */
	u64 mapped_ns;
};

/* Its descriptor is an O_PATH handle. */
struct pin pin_find(const struct code_range *range, const struct mapper *mapper);
/* Whether the file has not been written to since. */
bool pin_is_unchanged(const struct pin *pin);
void pin_drop(struct pin *pin);

#endif
