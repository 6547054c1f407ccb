/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the ticks of all streams together from taking over a CPU. Called from the tick alone. */
#ifndef FPSAMPLE_BACKOFF_H
#define FPSAMPLE_BACKOFF_H

#include <linux/minmax.h>
#include <linux/percpu.h>

/* The most that a CPU gives to ticks, each from its expiry to the end of its work. */
#define FPSAMPLE_MAX_SHARE_PERCENT 25
#define FPSAMPLE_BACKOFF_WINDOW 64

struct fpsample_backoff {
	u64 window_start_ns;
	u64 resume_ns; /* no tick may fall due before this */
	u32 least_late_ns;
	u32 ticks;
};

DECLARE_PER_CPU(struct fpsample_backoff, fpsample_backoff);

void fpsample_backoff_close_window(struct fpsample_backoff *backoff, u64 tick_start_ns);

/* Counts a tick whose work is done. Returns the time before which no other may fall due. */
static inline u64 fpsample_backoff_count(u64 tick_start_ns, u32 late_ns)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);

	backoff->least_late_ns = min(backoff->least_late_ns, late_ns);
	if (unlikely(++backoff->ticks == FPSAMPLE_BACKOFF_WINDOW))
		fpsample_backoff_close_window(backoff, tick_start_ns);
	return backoff->resume_ns;
}

#endif
