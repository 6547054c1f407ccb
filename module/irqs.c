// SPDX-License-Identifier: GPL-2.0-only
#include "irqs.h"

#include <linux/interrupt.h>

#include "sampler.h"

static struct fpsample_irq_watch *check_this_cpu(struct fpsample_sampler *sampler)
{
	struct fpsample_ticker *ticker = this_cpu_ptr(sampler->tickers);

	fpsample_irq_watch_check(&ticker->irqs, hrtimer_get_softexpires(&ticker->timer),
				 ktime_get_ns());
	return &ticker->irqs;
}

static void on_entry(void *sampler, int irq, struct irqaction *action)
{
	struct fpsample_irq_watch *watch = check_this_cpu(sampler);

	/* A copy, because the action may be freed before the tick fires. */
	strscpy(watch->running.name, action->name ?: "", sizeof(watch->running.name));
	watch->running.number = irq;
	watch->is_running = true;
}

static void on_exit(void *sampler, int irq, struct irqaction *action, int result)
{
	check_this_cpu(sampler)->is_running = false;
}

/* The exit first, so that no entry is seen without it. */
const struct fpsample_probe fpsample_irq_probes[] = { { "irq_handler_exit", on_exit },
						      { "irq_handler_entry", on_entry },
						      {} };
