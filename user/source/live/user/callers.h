/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the words of a user stack into named frames. */
#ifndef FPSTAT_SOURCE_LIVE_USER_CALLERS_H
#define FPSTAT_SOURCE_LIVE_USER_CALLERS_H

#include "event/event.h"
#include "source/live/user/spaces.h"
#include "uapi/fpsample.h"

/* Each word gives at most a frame and a gap, and the end one more. */
static inline size_t callers_max_frames(const struct fpsample_user *user)
{
	return 2 * user->words + 1;
}

/*
 * Writes the frames at @next, and returns their end. @space is NULL if it is not known.
 * @is_in_kernel tells that the task had entered the kernel.
 */
struct frame *callers_add(struct frame *next, const struct fpsample_user *user,
			  struct address_space *space, bool is_in_kernel);

#endif
