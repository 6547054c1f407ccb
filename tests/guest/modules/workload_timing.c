// SPDX-License-Identifier: GPL-2.0-only
/* Masked sections, interrupts and sleeps of known length. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/version.h>

#include "workload.h"

static DEFINE_RAW_SPINLOCK(lock);

/* Reading the clock would distort a short time, and counting needs --icount. */
static __always_inline void burn(u64 length_ns)
{
	u64 deadline_ns;

	if (length_ns < 50 * NSEC_PER_USEC) {
		wl_spin(length_ns / 2);
		return;
	}
	deadline_ns = ktime_get_ns() + length_ns;
	while (ktime_get_ns() < deadline_ns)
		wl_spin(200);
}

/* Unmasks in a helper's frame. */
static __always_inline void burn_locked(u64 length_ns)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	burn(length_ns);
	raw_spin_unlock_irqrestore(&lock, flags);
}

/* Unmasks in the function itself. */
static __always_inline void burn_masked(u64 length_ns)
{
	local_irq_disable();
	burn(length_ns);
	local_irq_enable();
}

static distinct void wl_unmasked(u64 length_ns)
{
	burn(length_ns);
}

static distinct void wl_mask_1us(void)
{
	burn_masked(NSEC_PER_USEC);
}

static distinct void wl_mask_20us(void)
{
	burn_locked(20 * NSEC_PER_USEC);
}

static distinct void wl_mask_300us(void)
{
	burn_masked(300 * NSEC_PER_USEC);
}

static distinct void wl_mask_5ms(void)
{
	burn_locked(5 * NSEC_PER_MSEC);
}

/* One round of 50 ms, half of it masked. */
static distinct void wl_masks(const unsigned long *args)
{
	for (int i = 0; i < 2500; i++) {
		wl_mask_1us();
		wl_unmasked(10 * NSEC_PER_USEC);
		if (i % 10 == 3)
			wl_mask_20us();
		else if (i % 100 == 7)
			wl_mask_300us();
		else if (i % 1250 == 625)
			wl_mask_5ms();
	}
}

static distinct void wl_stall(u64 length_ns)
{
	burn_locked(length_ns);
}

static int run_stalls(const unsigned long *args)
{
	for (unsigned long i = 0; i < args[0] && goes_on(U64_MAX); i++) {
		wl_stall(args[1] * NSEC_PER_USEC);
		wl_unmasked(args[2] * NSEC_PER_USEC);
	}
	return 0;
}

struct repeater {
	struct hrtimer timer;
	void (*action)(u64 length_ns);
	u64 length_ns, period_ns;
};

static enum hrtimer_restart repeat(struct hrtimer *timer)
{
	struct repeater *repeater = container_of(timer, struct repeater, timer);

	repeater->action(repeater->length_ns);
	hrtimer_forward_now(timer, repeater->period_ns);
	return HRTIMER_RESTART;
}

distinct void workload_repeat_in_timer(void (*action)(u64 length_ns), const unsigned long *args)
{
	const enum hrtimer_mode mode = HRTIMER_MODE_REL_PINNED_HARD;
	struct repeater repeater = {
		.action = action,
		.length_ns = args[1] * NSEC_PER_USEC,
		.period_ns = max(args[2], 10UL) * NSEC_PER_USEC,
	};

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup_on_stack(&repeater.timer, repeat, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init_on_stack(&repeater.timer, CLOCK_MONOTONIC, mode);
	repeater.timer.function = repeat;
#endif
	hrtimer_start(&repeater.timer, repeater.period_ns, mode);
	if (args[3])
		for (u64 deadline_ns = deadline_after_ms(args[0]); goes_on(deadline_ns);)
			wl_outer(args);
	else
		msleep_interruptible(args[0]);
	hrtimer_cancel(&repeater.timer);
	destroy_hrtimer_on_stack(&repeater.timer);
}

static int run_timer(const unsigned long *args)
{
	workload_repeat_in_timer(wl_unmasked, args);
	return 0;
}

static unsigned int spare_irq;

static irqreturn_t wl_handler(int irq, void *args)
{
	burn(((const unsigned long *)args)[1] * NSEC_PER_USEC);
	return IRQ_HANDLED;
}

static void raise_irq(u64 length_ns)
{
	irq_set_irqchip_state(spare_irq, IRQCHIP_STATE_PENDING, true);
}

/* QEMU fills its virtio slots from the last, so the first one's line is free. */
static int run_irq(const unsigned long *args)
{
	struct device_node *slot = of_find_compatible_node(NULL, NULL, "virtio,mmio");
	int err;

	spare_irq = slot ? irq_of_parse_and_map(slot, 0) : 0;
	of_node_put(slot);
	if (!spare_irq)
		return -ENODEV;
	err = request_irq(spare_irq, wl_handler, IRQF_NO_THREAD, "workload", (void *)args);
	if (err)
		return err;
	workload_repeat_in_timer(raise_irq, args);
	free_irq(spare_irq, (void *)args);
	return 0;
}

static __always_inline void wait_in_state(const unsigned long *args, unsigned int state)
{
	for (unsigned long i = 0; i < args[0] && goes_on(U64_MAX); i++) {
		ktime_t length = args[1] * NSEC_PER_USEC;

		set_current_state(state);
		schedule_hrtimeout(&length, HRTIMER_MODE_REL);
	}
}

static distinct int wl_sleep(const unsigned long *args)
{
	wait_in_state(args, TASK_INTERRUPTIBLE);
	return 0;
}

static distinct int wl_block(const unsigned long *args)
{
	wait_in_state(args, TASK_UNINTERRUPTIBLE);
	return 0;
}

const struct workload workload_timings[] = { { "masks", wl_masks },
					     { "stall", .run = run_stalls },
					     { "irq", .run = run_irq },
					     { "timer", .run = run_timer },
					     { "sleep", .run = wl_sleep },
					     { "block", .run = wl_block },
					     {} };
