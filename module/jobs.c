// SPDX-License-Identifier: GPL-2.0-only
#include "jobs.h"

#include <linux/interrupt.h>
#include <linux/smp.h>
#include <trace/events/irq.h>
#include <trace/events/workqueue.h>

#include "backoff.h"
#include "compat.h"
#include "handlers.h"
#include "tasks.h"

static enum fpsample_job_context job_context(void)
{
	if (in_hardirq())
		return FPSAMPLE_JOB_IN_HARDIRQ;
	return in_serving_softirq() ? FPSAMPLE_JOB_IN_SOFTIRQ : FPSAMPLE_JOB_IN_TASK;
}

static __always_inline void lose_step(struct fpsample_writer *writer)
{
	fpsample_writer_lose(writer, &writer->channel->ring.loss.jobs, &writer->is_losing_jobs);
}

/* Adds the context. */
static void commit_step(struct fpsample_writer *writer, struct fpsample_job *out, u64 now_ns)
{
	struct fpsample_job_handler *handler = (void *)(out + 1);
	u32 size = sizeof(*out);

	out->context = job_context();
	out->handler_offset = 0;
	out->reserved = 0;
	if (out->context == FPSAMPLE_JOB_IN_HARDIRQ && fpsample_handlers_describe(handler)) {
		out->handler_offset = size;
		size += sizeof(*handler);
	}
	fpsample_channel_commit(writer->channel, &out->record, FPSAMPLE_RECORD_JOB, size, now_ns);
	writer->is_losing_jobs = false;
}

static noinline void put_step(struct fpsample_writer *writer, u8 kind, u8 step, u64 key,
			      const void *function, u8 flags)
{
	u64 now_ns = ktime_get_ns();
	struct fpsample_job *out;

	out = fpsample_task_reserve(writer, sizeof(*out) + sizeof(struct fpsample_job_handler),
				    now_ns);
	if (out) {
		out->key = key;
		out->function = (u64)function;
		out->kind = kind;
		out->step = step;
		out->flags = flags;
		commit_step(writer, out, now_ns);
	} else {
		lose_step(writer);
	}
	fpsample_backoff_pay_job(now_ns);
}

static void tell(const struct fpsample_writers *writers, u8 kind, u8 step, u64 key,
		 const void *function, u8 flags)
{
	unsigned long irq_flags;

	/* An NMI could meet the ring's writer. */
	if (in_nmi())
		return;
	local_irq_save(irq_flags);
	/* With interrupts off, so that no step follows the loss that breaking off counts. */
	if (READ_ONCE(writers->tells_jobs)) {
		if (fpsample_backoff_skips(FPSAMPLE_SHARE_JOBS))
			lose_step(fpsample_this_writer(writers));
		else
			put_step(fpsample_this_writer(writers), kind, step, key, function, flags);
	}
	local_irq_restore(irq_flags);
}

static void tell_work(void *writers, u8 step, const struct work_struct *work, work_func_t function,
		      u8 flags)
{
	tell(writers, FPSAMPLE_JOB_WORK, step, (u64)work, function, flags);
}

static void tell_softirq(void *writers, u8 step, unsigned int vector, u8 flags)
{
	tell(writers, FPSAMPLE_JOB_SOFTIRQ, step, vector, NULL, flags);
}

static void tell_timer(void *writers, u8 step, const void *timer, const void *function)
{
	tell(writers, FPSAMPLE_JOB_TIMER, step, (u64)timer, function, 0);
}

/* NULL unless @timer is the delay of some work. */
static struct work_struct *delayed_by(struct timer_list *timer)
{
	if (timer->function != delayed_work_timer_fn)
		return NULL;
	return &container_of(timer, struct delayed_work, timer)->work;
}

static void on_work_asked(void *data, int cpu, struct pool_workqueue *pool,
			  struct work_struct *work)
{
	const struct fpsample_writers *writers = data;
	bool is_delayed = in_serving_softirq() && this_cpu_read(writers->of_cpu->due_work) == work;

	tell_work(data, FPSAMPLE_JOB_ASKED, work, work->func,
		  is_delayed ? FPSAMPLE_JOB_DELAYED : 0);
}

static void on_work_began(void *writers, struct work_struct *work)
{
	tell_work(writers, FPSAMPLE_JOB_BEGAN, work, work->func, 0);
}

/* The work may have been freed, like a timer that has ended. */
static void on_work_ended(void *writers, struct work_struct *work, work_func_t function)
{
	tell_work(writers, FPSAMPLE_JOB_ENDED, work, function, 0);
}

static void on_softirq_asked(void *writers, unsigned int vector)
{
	bool is_pending = local_softirq_pending() & BIT(vector);

	tell_softirq(writers, FPSAMPLE_JOB_ASKED, vector, is_pending ? FPSAMPLE_JOB_PENDING : 0);
}

static void on_softirq_began(void *writers, unsigned int vector)
{
	tell_softirq(writers, FPSAMPLE_JOB_BEGAN, vector, 0);
}

static void on_softirq_ended(void *writers, unsigned int vector)
{
	tell_softirq(writers, FPSAMPLE_JOB_ENDED, vector, 0);
}

static void on_timer_set(void *writers, struct timer_list *timer, unsigned long expiry)
{
	const struct work_struct *work = delayed_by(timer);

	if (work)
		tell_work(writers, FPSAMPLE_JOB_DEFERRED, work, work->func, 0);
}

static void on_timer_set_with_flags(void *writers, struct timer_list *timer, unsigned long expiry,
				    unsigned int flags)
{
	on_timer_set(writers, timer, expiry);
}

static void on_timer_began(void *data, struct timer_list *timer, unsigned long clock)
{
	const struct fpsample_writers *writers = data;

	this_cpu_write(writers->of_cpu->due_work, delayed_by(timer));
	tell_timer(data, FPSAMPLE_JOB_BEGAN, timer, timer->function);
}

static void on_timer_ended(void *data, struct timer_list *timer)
{
	const struct fpsample_writers *writers = data;

	this_cpu_write(writers->of_cpu->due_work, NULL);
	tell_timer(data, FPSAMPLE_JOB_ENDED, timer, NULL);
}

/* Those in hard interrupts are handlers, and the stream's own would tell only of itself. */
static bool is_job(const struct fpsample_writers *writers, const struct hrtimer *timer)
{
	return job_context() == FPSAMPLE_JOB_IN_SOFTIRQ && timer != writers->flush;
}

static void on_hrtimer_began(void *writers, struct hrtimer *timer, fpsample_expiry_t now)
{
	if (is_job(writers, timer))
		tell_timer(writers, FPSAMPLE_JOB_BEGAN, timer, ACCESS_PRIVATE(timer, function));
}

static void on_hrtimer_ended(void *writers, struct hrtimer *timer)
{
	if (is_job(writers, timer))
		tell_timer(writers, FPSAMPLE_JOB_ENDED, timer, NULL);
}

static const struct fpsample_probe probes[] = {
	FPSAMPLE_PROBE(workqueue_queue_work, on_work_asked),
	FPSAMPLE_PROBE(workqueue_execute_start, on_work_began),
	FPSAMPLE_PROBE(workqueue_execute_end, on_work_ended),
	FPSAMPLE_PROBE(softirq_raise, on_softirq_asked),
	FPSAMPLE_PROBE(softirq_entry, on_softirq_began),
	FPSAMPLE_PROBE(softirq_exit, on_softirq_ended),
	FPSAMPLE_PROBE(timer_start, __builtin_choose_expr(FPSAMPLE_TIMER_START_HAS_FLAGS,
							  on_timer_set_with_flags, on_timer_set)),
	FPSAMPLE_PROBE(timer_expire_entry, on_timer_began),
	FPSAMPLE_PROBE(timer_expire_exit, on_timer_ended),
	FPSAMPLE_PROBE(hrtimer_expire_entry, on_hrtimer_began),
	FPSAMPLE_PROBE(hrtimer_expire_exit, on_hrtimer_ended),
	{},
};

/* The probes are silent while only some are attached, so that nothing begins and never ends. */
int fpsample_jobs_start(struct fpsample_writers *writers)
{
	int err;

	if (writers->tells_jobs)
		return 0;
	err = fpsample_probes_attach(probes, writers);
	if (!err)
		WRITE_ONCE(writers->tells_jobs, true);
	return err;
}

void fpsample_jobs_stop(struct fpsample_writers *writers)
{
	if (!writers->tells_jobs)
		return;
	WRITE_ONCE(writers->tells_jobs, false);
	fpsample_probes_detach(probes, writers);
}

static void lose_step_here(void *writers)
{
	lose_step(fpsample_this_writer(writers));
}

void fpsample_jobs_break_off(struct fpsample_writers *writers)
{
	if (!writers->tells_jobs)
		return;
	WRITE_ONCE(writers->tells_jobs, false);
	on_each_cpu(lose_step_here, writers, true);
	fpsample_probes_detach(probes, writers);
}
