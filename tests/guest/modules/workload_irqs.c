// SPDX-License-Identifier: GPL-2.0-only
/* Hard interrupts of known length, of every kind. Each is set off by a timer. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/irq_work.h>

#include "spare_line.h"
#include "workload.h"

struct repeater {
	struct hrtimer timer;
	void (*action)(u64 length_ns);
	u64 length_ns, period_ns;
	unsigned long runs, runs_in_a_row;
};

static void take_time(enum timed timed, u64 length_ns)
{
	if (length_ns)
		atomic64_add(workload_burn(length_ns), &workload_times_ns[timed]);
}

static enum hrtimer_restart wl_callback(struct hrtimer *timer)
{
	struct repeater *repeater = container_of(timer, struct repeater, timer);

	take_time(TIMED_TIMER, repeater->length_ns);
	if (++repeater->runs % repeater->runs_in_a_row)
		hrtimer_set_expires(timer, ktime_get());
	else
		hrtimer_forward_now(timer, repeater->period_ns);
	return HRTIMER_RESTART;
}

static enum hrtimer_restart wl_set_off(struct hrtimer *timer)
{
	struct repeater *repeater = container_of(timer, struct repeater, timer);

	repeater->action(repeater->length_ns);
	hrtimer_forward_now(timer, repeater->period_ns);
	return HRTIMER_RESTART;
}

distinct void workload_repeat_in_timer(void (*action)(u64 length_ns), const unsigned long *args)
{
	enum hrtimer_restart (*function)(struct hrtimer *) = action ? wl_set_off : wl_callback;
	const enum hrtimer_mode mode = HRTIMER_MODE_REL_PINNED_HARD;
	struct repeater repeater = {
		.action = action,
		.length_ns = args[1] * NSEC_PER_USEC,
		.period_ns = max(args[2], 5UL) * NSEC_PER_USEC,
		.runs_in_a_row = 1 + args[4],
	};

	timer_on_stack(&repeater.timer, function, mode);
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
	workload_repeat_in_timer(NULL, args);
	return 0;
}

static u64 ipi_ns;

static void wl_ipi(struct irq_work *work)
{
	take_time(TIMED_IPI, ipi_ns);
}

static struct irq_work ipi_work = IRQ_WORK_INIT_HARD(wl_ipi);

static void raise_ipi(u64 length_ns)
{
	ipi_ns = length_ns;
	irq_work_queue(&ipi_work);
}

static int run_ipi(const unsigned long *args)
{
	workload_repeat_in_timer(raise_ipi, args);
	irq_work_sync(&ipi_work);
	return 0;
}

struct line {
	int irq;
	enum timed timed;
	u64 length_ns;
};

static struct line made_up = { .timed = TIMED_HANDLER }, spare = { .timed = TIMED_IRQ };

static irqreturn_t wl_handler(int irq, void *data)
{
	const struct line *line = data;

	take_time(line->timed, line->length_ns);
	return IRQ_HANDLED;
}

static int run_line(struct line *line, const char *name, void (*raise)(u64 length_ns),
		    const unsigned long *args)
{
	int err = request_irq(line->irq, wl_handler, IRQF_NO_THREAD, name, line);

	if (err)
		return err;
	line->length_ns = args[1] * NSEC_PER_USEC;
	workload_repeat_in_timer(raise, args);
	free_irq(line->irq, line);
	return 0;
}

static void raise_made_up(u64 length_ns)
{
	generic_handle_irq(made_up.irq);
}

/* Safe on any board, since no hardware is behind it. It is served as a GPIO expander's line is. */
int workload_make_up_line(void)
{
	int irq = irq_alloc_descs(-1, 1, 1, NUMA_NO_NODE);

	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_simple_irq);
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	return irq;
}

static int run_handler(const unsigned long *args)
{
	int err;

	made_up.irq = workload_make_up_line();
	if (made_up.irq < 0)
		return made_up.irq;
	err = run_line(&made_up, "wl_handler", raise_made_up, args);
	irq_free_descs(made_up.irq, 1);
	return err;
}

static void raise_spare(u64 length_ns)
{
	spare_line_raise(spare.irq);
}

static int run_irq(const unsigned long *args)
{
	spare.irq = spare_line_map(SPARE_FOR_WORKLOAD);
	return spare.irq ? run_line(&spare, "workload", raise_spare, args) : -ENODEV;
}

const struct workload workload_irqs[] = { { "timer", .run = run_timer },
					  { "ipi", .run = run_ipi },
					  { "handler", .run = run_handler },
					  { "irq", .run = run_irq },
					  {} };
