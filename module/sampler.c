// SPDX-License-Identifier: GPL-2.0-only
#include "sampler.h"

#include <asm/irq_regs.h>
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/kernel_stat.h>
#include <linux/random.h>
#include <linux/smp.h>

#include "backoff.h"
#include "compat.h"
#include "handlers.h"
#include "tasks.h"
#include "user.h"

/* HARD, or PREEMPT_RT would run the tick in a thread, with nothing interrupted to look at. */
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
/* Time for every CPU to set its timer before the first slot. */
#define START_DELAY_NS (250 * NSEC_PER_USEC)
/*
 * Time for the timers' interrupt to end, after a tick that took no sample. Under QEMU at 25,000 Hz,
 * it has the kernel put its timers off after 5 of 200,000 long callbacks, rather than after 65.
 */
#define WAY_OUT_NS (5 * NSEC_PER_USEC)

static enum cpuhp_state hotplug_state;

static enum fpsample_context kernel_context(void)
{
	/* Softirqs also run on top of the idle task. */
	if (in_serving_softirq())
		return FPSAMPLE_CONTEXT_SOFTIRQ;
	return is_idle_task(current) ? FPSAMPLE_CONTEXT_IDLE : FPSAMPLE_CONTEXT_TASK;
}

/* The flags that tell what else could have delayed this tick, since the last. */
static u8 other_delays(struct fpsample_ticker *ticker, u16 timer_hangs)
{
	u32 irq_count = kstat_this_cpu->irqs_sum + fpsample_hrtimer_retries(&ticker->timer);
	u8 flags = irq_count - ticker->irq_count != 1 ? FPSAMPLE_SAMPLE_OTHER_IRQS : 0;

	ticker->irq_count = irq_count;
	return unlikely(timer_hangs != ticker->timer_hangs) ? flags | FPSAMPLE_SAMPLE_PUT_OFF :
							      flags;
}

/*
 * KVM runs its guest with interrupts off, and unmasks them for a moment afterwards to take the tick.
 * That is no masked section.
 */
static bool was_in_guest(enum fpsample_context context)
{
	return unlikely(current->flags & PF_VCPU) && context == FPSAMPLE_CONTEXT_TASK;
}

/* Each caller's @tells_causes is a constant, so that a tick tests it only once. */
static __always_inline void fill_sample(struct fpsample_ticker *ticker, struct fpsample_sample *out,
					const struct pt_regs *regs, u8 flags, bool tells_causes)
{
	const struct fpsample_backlog *backlog = &ticker->backlog;
	struct fpsample_delay *delay = (void *)(out + 1);
	enum fpsample_context context = FPSAMPLE_CONTEXT_USER;
	u8 distance = 0;

	if (!user_mode(regs)) {
		context = kernel_context();
		if (was_in_guest(context))
			flags |= FPSAMPLE_SAMPLE_GUEST;
		else
			distance = fpsample_capture_distance(
				regs, tells_causes ? FPSAMPLE_MAX_UNMASK_DISTANCE : 1);
	}
	if (distance == 1)
		flags |= FPSAMPLE_SAMPLE_UNMASKED;
	if (tells_causes) {
		flags |= FPSAMPLE_SAMPLE_DELAY;
		*delay = (struct fpsample_delay){
			.handlers_ns = fpsample_saturate_ns(backlog->handlers_ns),
			.unmask_distance = distance,
		};
	}
	out->missed = backlog->ticks - 1;
	out->context = context;
	out->flags = flags;
	out->stack =
		(struct fpsample_stack){ .offset = (void *)(delay + tells_causes) - (void *)out };
}

/* Accounts for the backlog. */
static void put_sample(struct fpsample_ticker *ticker, u64 now_ns, u16 timer_hangs)
{
	const struct fpsample_backlog *backlog = &ticker->backlog;
	struct fpsample_writer *writer = ticker->writer;
	struct fpsample_channel *channel = writer->channel;
	const struct pt_regs *regs = get_irq_regs();
	struct fpsample_sample *out;
	void *end;
	u8 flags;

	/* Some kernels run a dead CPU's timers outside any interrupt. */
	if (unlikely(!regs)) {
		fpsample_ring_count_loss(&channel->ring, &channel->ring.loss.missed,
					 backlog->ticks);
		return;
	}
	out = fpsample_task_reserve_ticks(writer, writer->record_size, backlog->ticks, now_ns);
	if (unlikely(!out))
		return;

	out->late_ns = fpsample_saturate_ns(now_ns - backlog->due_ns);
	flags = other_delays(ticker, timer_hangs);
	if (likely(writer->flags & FPSAMPLE_CONFIG_CAUSES))
		fill_sample(ticker, out, regs, flags, true);
	else
		fill_sample(ticker, out, regs, flags, false);
	end = (void *)out + out->stack.offset;
	if (!user_mode(regs)) {
		fpsample_capture_stack(&out->stack, end, writer->depth, fpsample_regs_of(regs));
		end += out->stack.words * sizeof(u64);
	}
	if (unlikely(backlog->has_irq)) {
		out->flags |= FPSAMPLE_SAMPLE_IRQ;
		memcpy(end, &backlog->irq, sizeof(backlog->irq));
		end += sizeof(backlog->irq);
	}
	if (fpsample_wants_user(writer)) {
		out->flags |= FPSAMPLE_SAMPLE_USER;
		end = fpsample_capture_user(end, writer);
	}
	fpsample_channel_commit(channel, &out->record, FPSAMPLE_RECORD_SAMPLE, end - (void *)out,
				now_ns);
}

/*
 * After another timer's long callback, the tick has cost the interrupt one more round. Should a
 * timer still be due after the third, the kernel puts all off for as long as the interrupt took.
 */
static void let_interrupt_end(struct fpsample_slots *slots, u64 now_ns)
{
	if (slots->due_ns < now_ns + WAY_OUT_NS)
		slots->due_ns += WAY_OUT_NS;
}

/* Takes no lock, allocates nothing, prints nothing and resolves no symbol. */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct fpsample_ticker *ticker = container_of(timer, struct fpsample_ticker, timer);
	struct fpsample_ring *ring = fpsample_ticker_ring(ticker);
	u64 now_ns = ktime_get_ns(), resume_ns;
	u32 late_ns = fpsample_saturate_ns(now_ns - hrtimer_get_softexpires(timer));
	u16 timer_hangs = fpsample_hrtimer_hangs(timer);

	if (unlikely(ticker->paused_slots)) {
		fpsample_ring_count_loss(ring, &ring->loss.throttled, ticker->paused_slots);
		ticker->paused_slots = 0;
	}
	if (ticker->probes_awake && unlikely(!*ticker->probes_awake))
		fpsample_handlers_drop_unwatched(now_ns);
	fpsample_ticker_collect(ticker, now_ns);
	/* Handlers may have had them all. */
	if (likely(ticker->backlog.ticks))
		put_sample(ticker, now_ns, timer_hangs);
	else
		let_interrupt_end(&ticker->slots, now_ns);
	ticker->backlog.ticks = 0;
	ticker->timer_hangs = timer_hangs;

	resume_ns = fpsample_backoff_count(now_ns, late_ns);
	if (unlikely(ticker->slots.due_ns < resume_ns)) {
		ticker->paused_slots = fpsample_slots_skip_begun(&ticker->slots, resume_ns);
		fpsample_slots_draw(&ticker->slots);
	}
	hrtimer_set_expires(timer, ticker->slots.due_ns);
	return HRTIMER_RESTART;
}

/* On the ticker's CPU, with interrupts off. The slots that have begun are added to @skipped. */
static void ticker_start(struct fpsample_ticker *ticker, u64 *skipped)
{
	if (!ticker->is_wanted)
		return;
	fpsample_ring_count_loss(fpsample_ticker_ring(ticker), skipped,
				 fpsample_slots_skip_begun(&ticker->slots, ktime_get_ns()));
	fpsample_slots_draw(&ticker->slots);
	ticker->is_running = true;
	if (ticker->writer->flags & FPSAMPLE_WATCH_FLAGS)
		fpsample_handlers_watch(ticker);
	hrtimer_start(&ticker->timer, ticker->slots.due_ns, TIMER_MODE);
	ticker->timer_hangs = fpsample_hrtimer_hangs(&ticker->timer);
}

/* Counts every slot that has passed. The timer is off, and the ring has no other writer. */
static void ticker_settle(struct fpsample_ticker *ticker, u64 *skipped)
{
	struct fpsample_ring *ring = fpsample_ticker_ring(ticker);
	u64 slots, throttled;

	ticker->slots.start_ns -= (u64)ticker->paused_slots * ticker->slots.period_ns;
	slots = fpsample_slots_skip_ended(&ticker->slots, ktime_get_ns());
	throttled = min_t(u64, slots, ticker->paused_slots);
	fpsample_ring_count_loss(ring, &ring->loss.throttled, throttled);
	fpsample_ring_count_loss(ring, skipped, slots - throttled + ticker->backlog.ticks);
	ticker->paused_slots = 0;
	ticker->backlog.ticks = 0;
}

/* On the ticker's CPU, with interrupts off, so the tick is not running and cancelling succeeds. */
static void ticker_stop(struct fpsample_ticker *ticker)
{
	if (!ticker->is_running)
		return;
	hrtimer_try_to_cancel(&ticker->timer);
	if (ticker->writer->flags & FPSAMPLE_WATCH_FLAGS)
		fpsample_handlers_unwatch(ticker);
	ticker_settle(ticker, &fpsample_ticker_ring(ticker)->loss.missed);
	ticker->is_running = false;
}

static struct fpsample_ticker *hotplug_ticker(struct hlist_node *node, unsigned int cpu)
{
	return per_cpu_ptr(container_of(node, struct fpsample_sampler, hotplug)->tickers, cpu);
}

/* Both callbacks run on @cpu, where the probes may be writing to the same ring. */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct fpsample_ticker *ticker = hotplug_ticker(node, cpu);

	local_irq_disable();
	ticker_start(ticker, &fpsample_ticker_ring(ticker)->loss.offline);
	local_irq_enable();
	return 0;
}

/* Left alone, even a pinned timer would move to another CPU, and write to this one's ring. */
static int cpu_goes_offline(unsigned int cpu, struct hlist_node *node)
{
	struct fpsample_ticker *ticker = hotplug_ticker(node, cpu);

	local_irq_disable();
	ticker_stop(ticker);
	local_irq_enable();
	return 0;
}

int fpsample_hotplug_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "fpsample:online", cpu_came_online,
					    cpu_goes_offline);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void fpsample_hotplug_deinit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

int fpsample_sampler_init(struct fpsample_sampler *sampler, const struct fpsample_writers *writers,
			  u32 period_ns)
{
	unsigned int cpu;

	sampler->tickers = alloc_percpu(struct fpsample_ticker);
	if (!sampler->tickers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct fpsample_ticker *ticker = per_cpu_ptr(sampler->tickers, cpu);

		fpsample_hrtimer_setup(&ticker->timer, tick, TIMER_MODE);
		ticker->writer = per_cpu_ptr(writers->of_cpu, cpu);
		ticker->slots.random = get_random_u64();
		ticker->slots.period_ns = period_ns;
	}
	return 0;
}

void fpsample_sampler_deinit(struct fpsample_sampler *sampler)
{
	free_percpu(sampler->tickers);
}

static void start_this_cpu(void *data)
{
	const struct fpsample_sampler *sampler = data;
	struct fpsample_ticker *ticker = this_cpu_ptr(sampler->tickers);

	ticker_start(ticker, &fpsample_ticker_ring(ticker)->loss.missed);
}

/* By interrupt rather than through the hotplug threads, which a real-time task can starve. */
u64 fpsample_sampler_start(struct fpsample_sampler *sampler, const struct fpsample_config *config)
{
	unsigned int cpu;
	u64 start_ns;

	cpuhp_state_add_instance_nocalls(hotplug_state, &sampler->hotplug);
	cpus_read_lock();
	start_ns = ktime_get_ns() + START_DELAY_NS;
	for_each_possible_cpu(cpu) {
		struct fpsample_ticker *ticker = per_cpu_ptr(sampler->tickers, cpu);

		ticker->slots.start_ns = start_ns;
		ticker->is_wanted = fpsample_config_has_cpu(config, cpu);
	}
	on_each_cpu(start_this_cpu, sampler, true);
	cpus_read_unlock();
	return start_ns;
}

static void stop_this_cpu(void *data)
{
	const struct fpsample_sampler *sampler = data;
	struct fpsample_ticker *ticker = this_cpu_ptr(sampler->tickers);

	ticker_stop(ticker);
	ticker->is_wanted = false;
}

void fpsample_sampler_stop(struct fpsample_sampler *sampler)
{
	unsigned int cpu;

	cpus_read_lock();
	on_each_cpu(stop_this_cpu, sampler, true);
	for_each_possible_cpu(cpu) {
		struct fpsample_ticker *ticker = per_cpu_ptr(sampler->tickers, cpu);

		if (ticker->is_wanted)
			ticker_settle(ticker, &fpsample_ticker_ring(ticker)->loss.offline);
		ticker->is_wanted = false;
	}
	cpus_read_unlock();
	cpuhp_state_remove_instance_nocalls(hotplug_state, &sampler->hotplug);
}
