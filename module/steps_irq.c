// SPDX-License-Identifier: GPL-2.0-only
/* The steps of interrupts: handlers, softirqs, and the callbacks that they run. */
#include "steps.h"

#include <asm/irq_regs.h>
#include <linux/interrupt.h>
#include <trace/events/ipi.h>
#include <trace/events/irq.h>

#include "compat.h"

static __always_inline void tell_code(void *writers, enum fpsample_step_kind kind, u32 number,
				      const char *name, const void *function)
{
	struct fpsample_draft draft;
	struct fpsample_step_code *code = fpsample_step_begin(&draft, writers, kind, sizeof(*code));

	if (!code)
		return;
	*code = (struct fpsample_step_code){ .function = (u64)function, .irq.number = number };
	if (name)
		strscpy(code->irq.name, name, sizeof(code->irq.name));
	fpsample_step_commit(&draft);
}

/* A thread can run the handlers of a controller that hangs off its line. */
static void on_handler(void *writers, int irq, struct irqaction *action)
{
	if (in_hardirq())
		tell_code(writers, FPSAMPLE_STEP_HANDLER, irq, action->name, action->handler);
}

static void on_ipi(void *writers, const char *kind)
{
	tell_code(writers, FPSAMPLE_STEP_IPI, 0, kind, NULL);
}

/*
 * The interrupted code is worth a stack if it kept the interrupt waiting, or may now keep a task
 * waiting. User code that has to give way does so at once, and the idle loop sleeps masked.
 */
static __always_inline void describe_interrupted(struct fpsample_draft *draft,
						 const struct pt_regs *regs)
{
	struct fpsample_step *step = draft->step;
	bool must_give_way = step->flags & FPSAMPLE_STEP_RESCHED;
	bool is_suspect = draft->writer->has_woken;

	if (user_mode(regs)) {
		step->flags |= FPSAMPLE_STEP_FROM_USER;
		is_suspect &= !must_give_way;
	} else if (is_idle_task(current) && !in_serving_softirq()) {
		is_suspect = false;
	} else {
		/* KVM unmasks after its guest has run, which is no masked section. */
		if (!(current->flags & PF_VCPU))
			step->unmask_distance =
				fpsample_capture_distance(regs, FPSAMPLE_MAX_UNMASK_DISTANCE);
		is_suspect |= must_give_way || step->unmask_distance;
	}
	if (is_suspect)
		draft->size = fpsample_step_add_interrupted(step, draft->writer, regs);
}

static void on_handler_done(void *writers, int irq, struct irqaction *action, int result)
{
	struct fpsample_draft draft;

	if (!in_hardirq() || !fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_HANDLER_DONE, 0))
		return;
	if (get_irq_regs())
		describe_interrupted(&draft, get_irq_regs());
	draft.writer->has_woken = false;
	draft.writer->expiring = NULL;
	fpsample_step_commit(&draft);
}

static void on_softirq(void *writers, unsigned int vector)
{
	tell_code(writers, FPSAMPLE_STEP_SOFTIRQ, vector, NULL, NULL);
}

static void on_softirq_done(void *writers, unsigned int vector)
{
	struct fpsample_draft draft;

	if (fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_SOFTIRQ_DONE, 0))
		fpsample_step_commit(&draft);
}

/* @timer is NULL unless the callback is an hrtimer's. */
static void tell_callback(void *writers, const void *function, const struct hrtimer *timer)
{
	struct fpsample_step_callback *callback;
	struct fpsample_draft draft;

	callback = fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_CALLBACK, sizeof(*callback));
	if (!callback)
		return;
	draft.writer->expiring = in_hardirq() ? timer : NULL;
	*callback = (struct fpsample_step_callback){ .function = (u64)function };
	if (timer) {
		ktime_t offset = timer->base->offset; /* of its clock from CLOCK_MONOTONIC */

		callback->deadline_ns = max_t(s64, hrtimer_get_softexpires(timer) - offset, 1);
		callback->latest_ns = max_t(s64, hrtimer_get_expires(timer) - offset, 1);
		if (fpsample_hrtimer_is_put_off(timer))
			draft.step->flags |= FPSAMPLE_STEP_PUT_OFF;
	}
	fpsample_step_commit(&draft);
}

static void on_hrtimer(void *writers, struct hrtimer *timer, fpsample_expiry_t now)
{
	tell_callback(writers, ACCESS_PRIVATE(timer, function), timer);
}

static void on_timer(void *writers, struct timer_list *timer, unsigned long clock)
{
	tell_callback(writers, timer->function, NULL);
}

static void __maybe_unused on_tasklet(void *writers, struct tasklet_struct *tasklet, void *function)
{
	tell_callback(writers, function, NULL);
}

const struct fpsample_probe fpsample_irq_steps[] = {
	FPSAMPLE_PROBE(irq_handler_entry, on_handler),
	FPSAMPLE_PROBE(irq_handler_exit, on_handler_done),
	FPSAMPLE_PROBE(ipi_entry, on_ipi),
	FPSAMPLE_PROBE(softirq_entry, on_softirq),
	FPSAMPLE_PROBE(softirq_exit, on_softirq_done),
	FPSAMPLE_PROBE(hrtimer_expire_entry, on_hrtimer),
	FPSAMPLE_PROBE(timer_expire_entry, on_timer),
#if FPSAMPLE_HAS_TASKLET_EVENTS
	FPSAMPLE_PROBE(tasklet_entry, on_tasklet),
#endif
	{},
};
