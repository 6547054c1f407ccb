// SPDX-License-Identifier: GPL-2.0-only
/* Ways to keep another thread waiting until a given moment. tools/be-late.c sets the scenes. */
#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/rtmutex.h>

#include "workload.h"

enum lock {
	LOCK_MUTEX,
	LOCK_INNER_MUTEX,
	LOCK_RT_MUTEX,
	LOCK_FOR_WRITING,
	LOCK_FOR_READING,
	LOCK_COUNT,
};

static DEFINE_MUTEX(wl_mutex);
static DEFINE_MUTEX(wl_inner_mutex);
static DEFINE_RT_MUTEX(wl_rt_mutex);
static DECLARE_RWSEM(wl_rwsem);
static DEFINE_RAW_SPINLOCK(wl_spinlock);
static DECLARE_COMPLETION(raised);

/* Kept out of a tail call, so that its caller stays on the stack. */
static __always_inline void burn_until(u64 until_ns)
{
	u64 now_ns = ktime_get_ns();

	if (now_ns < until_ns)
		workload_burn(min_t(u64, until_ns - now_ns, NSEC_PER_SEC));
	barrier();
}

static distinct void wl_keep_masked(u64 until_ns)
{
	local_irq_disable();
	burn_until(until_ns);
	local_irq_enable();
	barrier();
}

static int run_mask(const unsigned long *args)
{
	wl_keep_masked(args[0]);
	return 0;
}

static distinct int wl_keep_cpu(const unsigned long *args)
{
	preempt_disable();
	if (args[1])
		wl_keep_masked(args[1]);
	burn_until(args[0]);
	preempt_enable();
	return 0;
}

static u64 wake_ns, end_ns;

static distinct void wl_long_tasklet(struct tasklet_struct *tasklet)
{
	burn_until(end_ns);
}

static DECLARE_TASKLET(long_tasklet, wl_long_tasklet);

static int run_tasklet(const unsigned long *args)
{
	end_ns = args[0];
	local_bh_disable();
	tasklet_schedule(&long_tasklet);
	local_bh_enable();
	tasklet_kill(&long_tasklet);
	return 0;
}

static distinct irqreturn_t wl_long_handler(int irq, void *unused)
{
	if (wake_ns) {
		burn_until(wake_ns);
		complete(&raised);
	}
	burn_until(end_ns);
	return IRQ_HANDLED;
}

static int line;

static enum hrtimer_restart raise_line(struct hrtimer *timer)
{
	generic_handle_irq(line);
	return HRTIMER_NORESTART;
}

static int run_interrupt(const unsigned long *args)
{
	struct hrtimer timer;
	int err;

	end_ns = args[0];
	wake_ns = args[1];
	line = workload_make_up_line();
	if (line < 0)
		return line;
	err = request_irq(line, wl_long_handler, IRQF_NO_THREAD, "wl_line", NULL);
	if (!err) {
		timer_on_stack(&timer, raise_line, HRTIMER_MODE_REL_PINNED_HARD);
		hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
		while (hrtimer_active(&timer))
			cond_resched();
		destroy_hrtimer_on_stack(&timer);
		free_irq(line, NULL);
	}
	irq_free_descs(line, 1);
	return err;
}

static distinct int wl_await(const unsigned long *args)
{
	return wait_for_completion_interruptible(&raised) ? -EINTR : 0;
}

static __always_inline void take(enum lock lock)
{
	if (lock == LOCK_RT_MUTEX)
		rt_mutex_lock(&wl_rt_mutex);
	else if (lock == LOCK_FOR_WRITING)
		down_write(&wl_rwsem);
	else if (lock == LOCK_FOR_READING)
		down_read(&wl_rwsem);
	else
		mutex_lock(lock == LOCK_MUTEX ? &wl_mutex : &wl_inner_mutex);
}

static __always_inline void let_go(enum lock lock)
{
	if (lock == LOCK_RT_MUTEX)
		rt_mutex_unlock(&wl_rt_mutex);
	else if (lock == LOCK_FOR_WRITING)
		up_write(&wl_rwsem);
	else if (lock == LOCK_FOR_READING)
		up_read(&wl_rwsem);
	else
		mutex_unlock(lock == LOCK_MUTEX ? &wl_mutex : &wl_inner_mutex);
}

static distinct void wl_work_locked(u64 until_ns)
{
	while (goes_on(until_ns))
		workload_burn(2 * NSEC_PER_USEC);
}

static distinct void wl_sleep_locked(ktime_t until)
{
	set_current_state(TASK_INTERRUPTIBLE);
	schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
}

static distinct int wl_hold(const unsigned long *args)
{
	if (args[0] >= LOCK_COUNT)
		return -EINVAL;
	take(args[0]);
	if (args[2])
		wl_sleep_locked(args[1]);
	else
		wl_work_locked(args[1]);
	let_go(args[0]);
	return 0;
}

static distinct int wl_nest(const unsigned long *args)
{
	mutex_lock(&wl_mutex);
	mutex_lock(&wl_inner_mutex);
	mutex_unlock(&wl_inner_mutex);
	mutex_unlock(&wl_mutex);
	return 0;
}

static distinct void wl_contend(const unsigned long *args)
{
	raw_spin_lock(&wl_spinlock);
	workload_burn(20 * NSEC_PER_USEC);
	raw_spin_unlock(&wl_spinlock);
	barrier();
}

const struct workload workload_delays[] = { { "mask", .run = run_mask },
					    { "keep", .run = wl_keep_cpu },
					    { "tasklet", .run = run_tasklet },
					    { "interrupt", .run = run_interrupt },
					    { "await", .run = wl_await },
					    { "hold", .run = wl_hold },
					    { "nest", .run = wl_nest },
					    { "contend", wl_contend },
					    {} };
