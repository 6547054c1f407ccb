// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whenever a handler starts or returns, the ticks that have fallen due since the last such moment
 * go to what was running in between. If that was no handler they wait for the timer's sample, which
 * shows the code that was interrupted.
 */
#include "handlers.h"

#include <linux/interrupt.h>
#include <linux/mutex.h>
#include <trace/events/ipi.h>
#include <trace/events/irq.h>

#include "backoff.h"
#include "compat.h"
#include "probes.h"
#include "tasks.h"

/* A handler may run timers, or the handlers of a controller that hangs off its line. */
#define MAX_NESTING 4
/* Resting probes look at the clock after so many interrupts. */
#define RESTING_INTERRUPTS 32

struct handler {
	const void *key; /* the action or the timer; the latter may be freed before it returns */
	const char *name;
	int irq;
	bool takes_ticks;
	bool has_ticked; /* the rest of this interrupt is the sampler's own doing */
	const void *callback;
	const char *ipi;
};

struct watch {
	struct hlist_head tickers;
	bool is_awake; /* there are tickers, and the probes are not resting */
	u32 calls;     /* since they were last paid for */
	u64 since_ns;
	u64 resume_ns;
	const void *tick_action; /* of the interrupt that brought the last tick */
	struct handler *innermost;
	struct handler running[1 + MAX_NESTING]; /* the first stands for none, and stays zero */
};

static DEFINE_PER_CPU(struct watch, watches);
static DEFINE_MUTEX(users_lock);
static unsigned int users;

static bool is_in_handler(const struct watch *watch)
{
	return watch->innermost != watch->running;
}

static void describe_irq(struct fpsample_irq *irq, const struct handler *handler)
{
	irq->number = handler->irq;
	strscpy_pad(irq->name, handler->name ?: "", sizeof(irq->name));
}

static void put_handler(struct fpsample_ticker *ticker, const struct handler *handler, u64 now_ns)
{
	u64 late_ns = now_ns - ticker->slots.due_ns;
	u32 ticks = fpsample_slots_take_due(&ticker->slots, now_ns);
	struct fpsample_handler *out;

	out = fpsample_task_reserve_ticks(ticker->writer, sizeof(*out), ticks, now_ns);
	if (!out)
		return;
	out->late_ns = fpsample_saturate_ns(late_ns);
	out->missed = ticks - 1;
	describe_irq(&out->irq, handler);
	out->callback = (u64)handler->callback;
	strscpy_pad(out->ipi, handler->ipi ?: "", sizeof(out->ipi));
	fpsample_channel_commit(ticker->writer->channel, &out->record, FPSAMPLE_RECORD_HANDLER,
				sizeof(*out), now_ns);
}

/* With FPSAMPLE_CONFIG_IRQS alone the ticks stay a sample's, which names the first one's handler. */
static void note_handler(struct fpsample_ticker *ticker, const struct handler *handler, u64 now_ns)
{
	bool is_first = !ticker->backlog.ticks;

	fpsample_ticker_collect(ticker, now_ns);
	if (is_first) {
		describe_irq(&ticker->backlog.irq, handler);
		ticker->backlog.has_irq = true;
	}
}

static noinline void give_ticks(struct fpsample_ticker *ticker, const struct handler *handler,
				u64 now_ns)
{
	if (ticker->writer->flags & FPSAMPLE_CONFIG_CAUSES)
		put_handler(ticker, handler, now_ns);
	else
		note_handler(ticker, handler, now_ns);
}

/* Closes the stretch since the last call. */
static __always_inline void hand_over(struct watch *watch)
{
	const struct handler *handler = watch->innermost;
	u64 now_ns = ktime_get_ns();
	struct fpsample_ticker *ticker;

	hlist_for_each_entry(ticker, &watch->tickers, watching) {
		if (!handler->takes_ticks) {
			fpsample_ticker_collect(ticker, now_ns);
			continue;
		}
		ticker->backlog.handlers_ns += now_ns - watch->since_ns;
		/* A handler that has unmasked interrupts, which is a bug, could meet the tick. */
		if (unlikely(ticker->slots.due_ns <= now_ns) && irqs_disabled())
			give_ticks(ticker, handler, now_ns);
	}
	watch->since_ns = now_ns;
	watch->calls++;
}

static __always_inline void push(struct watch *watch, const void *key, const char *name, int irq,
				 bool takes_ticks, const void *callback)
{
	*++watch->innermost =
		(struct handler){ key, name, irq, takes_ticks, false, callback, NULL };
}

/* One that is nested too deep counts as its parent. */
static noinline void enter(struct watch *watch, const void *key, const char *name, int irq,
			   const void *callback)
{
	if (unlikely(watch->innermost == &watch->running[MAX_NESTING]))
		return;
	hand_over(watch);
	push(watch, key, name, irq, true, callback);
}

static noinline void leave_with_ticks(struct watch *watch)
{
	hand_over(watch);
	watch->innermost--;
}

/* Handlers whose start was not seen return too. */
static __always_inline void leave(struct watch *watch, const void *key)
{
	if (watch->innermost->key != key)
		return;
	if (watch->innermost->takes_ticks)
		leave_with_ticks(watch);
	else
		watch->innermost--;
}

static void wake(struct watch *watch)
{
	watch->innermost = watch->running;
	watch->calls = 0;
	watch->is_awake = true;
}

static noinline void pay(struct watch *watch)
{
	watch->resume_ns = fpsample_backoff_pay_probes(watch->calls, watch->since_ns);
	watch->is_awake = watch->resume_ns <= watch->since_ns;
	watch->calls = 0;
}

static void drop_ticks(struct watch *watch, u64 now_ns)
{
	struct fpsample_ticker *ticker;

	hlist_for_each_entry(ticker, &watch->tickers, watching) {
		struct fpsample_ring *ring = fpsample_ticker_ring(ticker);

		fpsample_ticker_collect(ticker, now_ns);
		fpsample_ring_count_loss(ring, &ring->loss.throttled, ticker->backlog.ticks);
		ring->loss.storm += ticker->backlog.ticks;
		ticker->backlog.ticks = 0;
	}
	if (now_ns >= watch->resume_ns)
		wake(watch);
}

/* Not left to the ticks, which at a low rate would always find the probes at rest again. */
static noinline void stir(struct watch *watch)
{
	if (!hlist_empty(&watch->tickers) && irqs_disabled()) {
		fpsample_backoff_count_probes(watch->calls);
		drop_ticks(watch, ktime_get_ns());
	}
	watch->calls = 0;
}

/* Timers also expire in softirqs, which the tick samples itself. An NMI could meet a ring's writer. */
static bool is_in_plain_hardirq(void)
{
	return (preempt_count() & (HARDIRQ_MASK | NMI_MASK)) == HARDIRQ_OFFSET;
}

static bool is_watching(const struct watch *watch)
{
	return watch->is_awake && is_in_plain_hardirq();
}

/*
 * The timers' interrupt is most often there for the tick alone, which is not sampled. So it takes
 * ticks only from its first other callback on, and saves reading the clock here.
 */
static void on_irq_entry(void *unused, int irq, struct irqaction *action)
{
	struct watch *watch = raw_cpu_ptr(&watches);

	if (!is_watching(watch))
		return;
	if (action == watch->tick_action && !is_in_handler(watch))
		push(watch, action, action->name, irq, false, NULL);
	else
		enter(watch, action, action->name, irq, NULL);
}

static void on_irq_exit(void *unused, int irq, struct irqaction *action, int result)
{
	struct watch *watch = raw_cpu_ptr(&watches);

	if (!is_in_plain_hardirq())
		return;
	if (!watch->is_awake) {
		if (++watch->calls >= RESTING_INTERRUPTS)
			stir(watch);
		return;
	}
	leave(watch, action);
	if (unlikely(watch->calls >= FPSAMPLE_PROBE_BATCH) && !is_in_handler(watch))
		pay(watch);
}

static bool is_tick(const struct watch *watch, const struct hrtimer *timer)
{
	const struct fpsample_ticker *ticker;

	hlist_for_each_entry(ticker, &watch->tickers, watching)
		if (timer == &ticker->timer)
			return true;
	return false;
}

static noinline void enter_callback(struct watch *watch, struct hrtimer *timer)
{
	struct handler *parent = watch->innermost;

	enter(watch, timer, parent->name, parent->irq, ACCESS_PRIVATE(timer, function));
	parent->takes_ticks = !parent->has_ticked;
}

static void on_timer_entry(void *unused, struct hrtimer *timer, fpsample_expiry_t now)
{
	struct watch *watch = raw_cpu_ptr(&watches);
	struct handler *parent = watch->innermost;

	if (!is_watching(watch) || !is_in_handler(watch))
		return;
	if (!is_tick(watch, timer)) {
		enter_callback(watch, timer);
		return;
	}
	watch->tick_action = parent->key;
	parent->has_ticked = true;
	parent->takes_ticks = false;
}

static void on_timer_exit(void *unused, struct hrtimer *timer)
{
	struct watch *watch = raw_cpu_ptr(&watches);

	if (is_watching(watch))
		leave(watch, timer);
}

/* Every kind has a handler of its own, called "IPI", so this only has to say which it is. */
static void on_ipi_entry(void *unused, const char *kind)
{
	struct watch *watch = raw_cpu_ptr(&watches);

	if (is_watching(watch) && is_in_handler(watch))
		watch->innermost->ipi = kind;
}

static const struct fpsample_probe probes[] = {
	FPSAMPLE_PROBE(irq_handler_entry, on_irq_entry),
	FPSAMPLE_PROBE(irq_handler_exit, on_irq_exit),
	FPSAMPLE_PROBE(hrtimer_expire_entry, on_timer_entry),
	FPSAMPLE_PROBE(hrtimer_expire_exit, on_timer_exit),
	FPSAMPLE_PROBE(ipi_entry, on_ipi_entry),
	{},
};

int fpsample_handlers_get(void)
{
	int err = 0;

	mutex_lock(&users_lock);
	if (!users)
		err = fpsample_probes_attach(probes, NULL);
	if (!err)
		users++;
	mutex_unlock(&users_lock);
	return err;
}

void fpsample_handlers_put(void)
{
	mutex_lock(&users_lock);
	if (!--users)
		fpsample_probes_detach(probes, NULL);
	mutex_unlock(&users_lock);
}

void fpsample_handlers_watch(struct fpsample_ticker *ticker)
{
	struct watch *watch = this_cpu_ptr(&watches);

	if (hlist_empty(&watch->tickers))
		wake(watch);
	ticker->probes_awake = &watch->is_awake;
	hlist_add_head(&ticker->watching, &watch->tickers);
}

void fpsample_handlers_unwatch(struct fpsample_ticker *ticker)
{
	struct watch *watch = this_cpu_ptr(&watches);

	hlist_del(&ticker->watching);
	if (hlist_empty(&watch->tickers))
		watch->is_awake = false;
}

void fpsample_handlers_drop_unwatched(u64 now_ns)
{
	drop_ticks(this_cpu_ptr(&watches), now_ns);
}

bool fpsample_handlers_describe(struct fpsample_job_handler *out)
{
	const struct watch *watch = this_cpu_ptr(&watches);
	const struct handler *handler = watch->innermost;

	if (!is_watching(watch) || !is_in_handler(watch))
		return false;
	describe_irq(&out->irq, handler);
	out->callback = (u64)handler->callback;
	strscpy_pad(out->ipi, handler->ipi ?: "", sizeof(out->ipi));
	return true;
}
