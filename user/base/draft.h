/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file's next content, kept apart until it is whole. Until then, and after any failure, the file
 * is as it was. These return 0, or -1 with errno set.
 */
#ifndef FPSTAT_BASE_DRAFT_H
#define FPSTAT_BASE_DRAFT_H

#include <sys/types.h>

#include "base/types.h"

struct draft {
	int fd;
	/* private */
	char *name; /* beside the file; NULL if the draft will be copied into @target_fd */
	int target_fd;
};

#define DRAFT_NONE ((struct draft){ .fd = -1, .target_fd = -1 })

/* Starts a draft that will take the name @path in one step. */
int draft_start_beside(struct draft *draft, const char *path, mode_t mode);
/* Starts one that will be copied into @path, for a file that must stay the same file. */
int draft_start_apart(struct draft *draft, const char *path);
/* Puts it on the card, as @path. With @aside, the file that had that name moves there. */
int draft_publish(struct draft *draft, const char *path, const char *aside);
/* Discards it unless it was published. */
void draft_deinit(struct draft *draft);

#endif
