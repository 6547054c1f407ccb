// SPDX-License-Identifier: GPL-2.0-only
/* Background work of known length, asked for in every way. */
#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "workload.h"

enum route {
	BOUND,
	UNBOUND,
	DELAYED,
	RELAYED,
	BY_TIMER
};

struct errand {
	struct delayed_work job;
	struct work_struct relay;
	struct timer_list timer;
	struct completion done;
	u64 length_ns;
};

static void take_time(u64 length_ns)
{
	atomic64_add(workload_burn(length_ns), &workload_times_ns[TIMED_JOB]);
}

static distinct void wl_job(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, job.work);

	take_time(errand->length_ns);
	complete(&errand->done);
}

static void wl_relay(struct work_struct *work)
{
	queue_work(system_long_wq, &container_of(work, struct errand, relay)->job.work);
}

static void wl_wheel(struct timer_list *timer)
{
	queue_work(system_long_wq, &container_of(timer, struct errand, timer)->job.work);
}

static void errand_init(struct errand *errand, unsigned long length_us)
{
	INIT_DELAYED_WORK(&errand->job, wl_job);
	INIT_WORK(&errand->relay, wl_relay);
	timer_setup(&errand->timer, wl_wheel, 0);
	init_completion(&errand->done);
	errand->length_ns = length_us * NSEC_PER_USEC;
}

static void send(struct errand *errand, enum route route, struct workqueue_struct *unbound)
{
	switch (route) {
	case BOUND:
		queue_work(system_long_wq, &errand->job.work);
		break;
	case UNBOUND:
		queue_work(unbound, &errand->job.work);
		break;
	case DELAYED:
		queue_delayed_work(system_long_wq, &errand->job, 1);
		break;
	case RELAYED:
		queue_work(system_long_wq, &errand->relay);
		break;
	case BY_TIMER:
		mod_timer(&errand->timer, jiffies + 1);
		break;
	}
}

static int run_queue(const unsigned long *args)
{
	struct workqueue_struct *unbound;
	struct errand *errand;

	if (args[2] > BY_TIMER)
		return -EINVAL;
	errand = kmalloc(sizeof(*errand), GFP_KERNEL);
	if (!errand)
		return -ENOMEM;
	unbound = alloc_workqueue("wl_unbound", WQ_UNBOUND, 0);
	if (!unbound) {
		kfree(errand);
		return -ENOMEM;
	}
	errand_init(errand, args[1]);
	for (unsigned long i = 0; i < args[0] && !signal_pending(current); i++) {
		send(errand, args[2], unbound);
		wait_for_completion(&errand->done);
	}
	timer_delete_sync(&errand->timer);
	cancel_work_sync(&errand->relay);
	cancel_delayed_work_sync(&errand->job);
	destroy_workqueue(unbound);
	kfree(errand);
	return 0;
}

static struct errand timers_errand;

static void queue_timers_errand(u64 length_ns)
{
	queue_work(system_long_wq, &timers_errand.job.work);
}

static int run_timer_queues(const unsigned long *args)
{
	errand_init(&timers_errand, args[1]);
	workload_repeat_in_timer(queue_timers_errand, args);
	cancel_delayed_work_sync(&timers_errand.job);
	return 0;
}

enum deferral {
	TO_WORK,
	TO_TASKLET,
	TO_THREAD
};

static struct errand handlers_errand;
static enum deferral deferral;

static distinct void wl_job_tasklet(struct tasklet_struct *tasklet)
{
	take_time(handlers_errand.length_ns);
}

static DECLARE_TASKLET(tasklet, wl_job_tasklet);

static distinct irqreturn_t wl_job_thread(int irq, void *data)
{
	take_time(handlers_errand.length_ns);
	return IRQ_HANDLED;
}

static irqreturn_t wl_asker(int irq, void *data)
{
	if (deferral == TO_THREAD)
		return IRQ_WAKE_THREAD;
	if (deferral == TO_TASKLET)
		tasklet_schedule(&tasklet);
	else
		queue_work(system_long_wq, &handlers_errand.job.work);
	return IRQ_HANDLED;
}

static int asker_irq;

static void raise_asker(u64 length_ns)
{
	generic_handle_irq(asker_irq);
}

static int run_defer(const unsigned long *args)
{
	int err;

	if (args[3] > TO_THREAD)
		return -EINVAL;
	asker_irq = workload_make_up_line();
	if (asker_irq < 0)
		return asker_irq;
	deferral = args[3];
	errand_init(&handlers_errand, args[1]);
	err = request_threaded_irq(asker_irq, wl_asker, wl_job_thread, IRQF_NO_THREAD, "wl_asker",
				   NULL);
	if (!err) {
		workload_repeat_in_timer(raise_asker,
					 (unsigned long[]){ args[0], 0, args[2], 0, 0 });
		free_irq(asker_irq, NULL);
	}
	tasklet_kill(&tasklet);
	cancel_delayed_work_sync(&handlers_errand.job);
	irq_free_descs(asker_irq, 1);
	return err;
}

static void wl_nothing(struct tasklet_struct *tasklet)
{
}

static DECLARE_TASKLET(empty_tasklet, wl_nothing);

static int run_tasklets(const unsigned long *args)
{
	for (unsigned long i = 0; i < args[0] && !signal_pending(current); i++) {
		local_bh_disable();
		tasklet_schedule(&empty_tasklet);
		local_bh_enable();
		cond_resched();
	}
	tasklet_kill(&empty_tasklet);
	return 0;
}

static DECLARE_TASKLET(second_tasklet, wl_nothing);

static int run_two_tasklets(const unsigned long *args)
{
	for (unsigned long i = 0; i < args[0] && !signal_pending(current); i++) {
		local_bh_disable();
		tasklet_schedule(&empty_tasklet);
		tasklet_schedule(&second_tasklet);
		local_bh_enable();
		tasklet_kill(&empty_tasklet);
		tasklet_kill(&second_tasklet);
	}
	return 0;
}

static enum hrtimer_restart wl_soft_timer(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static int run_soft_timer(const unsigned long *args)
{
	struct hrtimer timer;

	timer_on_stack(&timer, wl_soft_timer, HRTIMER_MODE_REL_SOFT);
	hrtimer_start(&timer, args[0] * NSEC_PER_USEC, HRTIMER_MODE_REL_SOFT);
	while (hrtimer_active(&timer))
		schedule_timeout_uninterruptible(1);
	destroy_hrtimer_on_stack(&timer);
	return 0;
}

const struct workload workload_jobs[] = { { "tasklets", .run = run_tasklets },
					  { "softtimer", .run = run_soft_timer },
					  { "queue", .run = run_queue },
					  { "timerqueues", .run = run_timer_queues },
					  { "defer", .run = run_defer },
					  { "twotasklets", .run = run_two_tasklets },
					  {} };
