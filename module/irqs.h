/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the interrupt handler during which a tick fell due. */
#ifndef FPSAMPLE_IRQS_H
#define FPSAMPLE_IRQS_H

#include "probes.h"
#include "uapi/fpsample.h"

/* One for each stream and CPU; used there with interrupts off. */
struct fpsample_irq_watch {
	struct fpsample_irq running;
	struct fpsample_irq culprit;
	u64 checked_ns;
	bool is_running;
	bool has_culprit;
};

/* Blames the running handler if @due_ns has passed since the last check. */
static inline void fpsample_irq_watch_check(struct fpsample_irq_watch *watch, u64 due_ns,
					    u64 now_ns)
{
	if (watch->is_running && watch->checked_ns < due_ns && due_ns <= now_ns) {
		watch->culprit = watch->running;
		watch->has_culprit = true;
	}
	watch->checked_ns = now_ns;
}

/* Their data is the struct fpsample_sampler. */
extern const struct fpsample_probe fpsample_irq_probes[];

#endif
