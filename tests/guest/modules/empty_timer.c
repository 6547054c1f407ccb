// SPDX-License-Identifier: GPL-2.0-only
/* The least that any sampler can cost: a timer on every CPU that does nothing. */
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "../../../module/compat.h"

#define MODE HRTIMER_MODE_REL_PINNED_HARD

static unsigned int hz = 10000;
module_param(hz, uint, 0);

/* Racy, so that it costs nothing unless periods are missed. */
static unsigned long missed;
module_param(missed, ulong, 0444);

static DEFINE_PER_CPU(struct hrtimer, timers);
static u64 period_ns;

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	u64 periods = hrtimer_forward_now(timer, period_ns);

	if (unlikely(periods > 1))
		missed += periods - 1;
	return HRTIMER_RESTART;
}

static void start(void *unused)
{
	hrtimer_start(this_cpu_ptr(&timers), period_ns, MODE);
}

static int __init empty_timer_init(void)
{
	unsigned int cpu;

	period_ns = NSEC_PER_SEC / clamp(hz, 1U, 100000U);
	for_each_possible_cpu(cpu)
		fpsample_hrtimer_setup(per_cpu_ptr(&timers, cpu), tick, MODE);
	on_each_cpu(start, NULL, true);
	return 0;
}

static void __exit empty_timer_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
}

module_init(empty_timer_init);
module_exit(empty_timer_exit);

MODULE_DESCRIPTION("A timer that does nothing, for fpsample's benchmarks");
MODULE_LICENSE("GPL");
