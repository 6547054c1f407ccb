// SPDX-License-Identifier: GPL-2.0-only
#include "backoff.h"

#include <linux/ktime.h>

#define MAX_PAUSE_NS NSEC_PER_SEC

DEFINE_PER_CPU(struct fpsample_backoff, fpsample_backoff);

/*
 * Most of a tick's cost is the interrupt that brings it, which the callback cannot time. The least
 * lateness in a window stands for that: it grows when a tracer or an emulator slows every interrupt,
 * but not when other code masks them now and then.
 */
void fpsample_backoff_close_window(struct fpsample_backoff *backoff, u64 tick_start_ns)
{
	u64 now_ns = ktime_get_ns();
	u64 tick_ns = backoff->least_late_ns + now_ns - tick_start_ns;
	u64 window_ns = now_ns - min(now_ns, backoff->window_start_ns);
	u64 spent_ns = min(tick_ns * FPSAMPLE_BACKOFF_WINDOW, window_ns);
	u64 earned_ns = spent_ns * 100 / FPSAMPLE_MAX_SHARE_PERCENT;

	if (earned_ns > window_ns)
		backoff->resume_ns = now_ns + min_t(u64, earned_ns - window_ns, MAX_PAUSE_NS);
	backoff->window_start_ns = max(now_ns, backoff->resume_ns);
	backoff->least_late_ns = U32_MAX;
	backoff->ticks = 0;
}
