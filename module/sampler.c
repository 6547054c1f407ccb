// SPDX-License-Identifier: GPL-2.0-only
#include "sampler.h"

#include <asm/irq_regs.h>
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/kernel_stat.h>
#include <linux/random.h>
#include <linux/smp.h>

#include "backoff.h"
#include "capture.h"
#include "compat.h"

/* HARD, or PREEMPT_RT would run the tick in a thread, with nothing interrupted to look at. */
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
/* Time for every CPU to set its timer before the first slot. */
#define START_DELAY_NS (250 * NSEC_PER_USEC)

static enum cpuhp_state hotplug_state;

/* When the current slot's tick is due. The generator is Knuth's linear congruential one. */
static u64 draw_due_ns(struct fpsample_ticker *ticker)
{
	ticker->random = ticker->random * 6364136223846793005ULL + 1;
	return ticker->slot_ns + reciprocal_scale(ticker->random >> 32, ticker->period_ns);
}

static u64 skip_slots(struct fpsample_ticker *ticker, u64 slots)
{
	ticker->slot_ns += slots * ticker->period_ns;
	return slots;
}

static u64 skip_slots_that_end_by(struct fpsample_ticker *ticker, u64 time_ns)
{
	return skip_slots(ticker, (time_ns - min(time_ns, ticker->slot_ns)) / ticker->period_ns);
}

static u64 skip_slots_that_start_before(struct fpsample_ticker *ticker, u64 time_ns)
{
	return skip_slots_that_end_by(ticker, time_ns + ticker->period_ns - 1);
}

static void count_loss(struct fpsample_ring *ring, u64 *counter, u64 slots)
{
	*counter += slots;
	if (slots)
		ring->has_loss = true;
}

/* Moves on to the first tick that is still ahead. Returns how many fell due on the way. */
static u32 advance(struct fpsample_ticker *ticker, u64 now_ns, u64 *due_ns)
{
	u32 missed = 0;

	skip_slots(ticker, 1);
	if (unlikely(ticker->slot_ns < now_ns))
		missed = skip_slots_that_end_by(ticker, now_ns);
	while (unlikely((*due_ns = draw_due_ns(ticker)) <= now_ns))
		missed += skip_slots(ticker, 1);
	return missed;
}

static enum fpsample_context kernel_context(void)
{
	/* Softirqs also run on top of the idle task. */
	if (in_serving_softirq())
		return FPSAMPLE_CONTEXT_SOFTIRQ;
	return is_idle_task(current) ? FPSAMPLE_CONTEXT_IDLE : FPSAMPLE_CONTEXT_TASK;
}

/* Whether any handler but this tick's has run since the last tick, and so could have delayed it. */
static bool saw_other_irqs(struct fpsample_ticker *ticker)
{
	u32 before = ticker->irq_count;

	ticker->irq_count = kstat_this_cpu->irqs_sum + fpsample_hrtimer_retries(&ticker->timer);
	return ticker->irq_count - before != 1;
}

static void put_sample(struct fpsample_ticker *ticker, u64 now_ns, u32 late_ns, u32 missed)
{
	struct fpsample_ring *ring = &ticker->channel->ring;
	const struct pt_regs *regs = get_irq_regs();
	struct fpsample_sample *out;
	u64 *end;
	u8 flags;

	/* Some kernels run a dead CPU's timers outside any interrupt. */
	if (unlikely(!regs)) {
		count_loss(ring, &ring->loss.missed, 1 + missed);
		return;
	}
	out = fpsample_ring_reserve(ring, ticker->record_size, now_ns);
	if (unlikely(!out)) {
		count_loss(ring, &ring->loss.full, 1);
		count_loss(ring, &ring->loss.missed, missed);
		return;
	}

	fpsample_capture_task(&out->task);
	out->late_ns = late_ns;
	out->missed = missed;
	out->stack = (struct fpsample_stack){ .offset = sizeof(*out) };
	end = (u64 *)(out + 1);
	flags = saw_other_irqs(ticker) ? FPSAMPLE_SAMPLE_OTHER_IRQS : 0;
	if (user_mode(regs)) {
		out->context = FPSAMPLE_CONTEXT_USER;
	} else {
		out->context = kernel_context();
		if (fpsample_follows_unmask(regs))
			flags |= FPSAMPLE_SAMPLE_UNMASKED;
		fpsample_capture_stack(&out->stack, end, ticker->depth, fpsample_regs_of(regs));
		end += out->stack.words;
	}
	if (unlikely(ticker->irqs.has_culprit)) {
		flags |= FPSAMPLE_SAMPLE_IRQ;
		memcpy(end, &ticker->irqs.culprit, sizeof(struct fpsample_irq));
		end += sizeof(struct fpsample_irq) / sizeof(*end);
	}
	out->flags = flags;
	fpsample_channel_commit(ticker->channel, &out->record, FPSAMPLE_RECORD_SAMPLE,
				(void *)end - (void *)out, now_ns);
}

/* Takes no lock, allocates nothing, prints nothing and resolves no symbol. */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct fpsample_ticker *ticker = container_of(timer, struct fpsample_ticker, timer);
	struct fpsample_ring *ring = &ticker->channel->ring;
	u64 now_ns = ktime_get_ns(), due_ns = hrtimer_get_softexpires(timer), resume_ns;
	u32 late_ns = min_t(u64, now_ns - due_ns, U32_MAX);

	if (unlikely(ticker->watches_irqs))
		fpsample_irq_watch_check(&ticker->irqs, due_ns, now_ns);
	if (unlikely(ticker->paused_slots)) {
		count_loss(ring, &ring->loss.throttled, ticker->paused_slots);
		ticker->paused_slots = 0;
	}
	put_sample(ticker, now_ns, late_ns, advance(ticker, now_ns, &due_ns));
	ticker->irqs.has_culprit = false;

	resume_ns = fpsample_backoff_count(now_ns, late_ns);
	if (unlikely(due_ns < resume_ns)) {
		ticker->paused_slots = skip_slots_that_start_before(ticker, resume_ns);
		due_ns = draw_due_ns(ticker);
	}
	hrtimer_set_expires(timer, due_ns);
	return HRTIMER_RESTART;
}

/* On the ticker's CPU, with interrupts off. The slots that have begun are added to @skipped. */
static void ticker_start(struct fpsample_ticker *ticker, u64 *skipped)
{
	if (!ticker->is_wanted)
		return;
	count_loss(&ticker->channel->ring, skipped,
		   skip_slots_that_start_before(ticker, ktime_get_ns()));
	ticker->is_running = true;
	hrtimer_start(&ticker->timer, draw_due_ns(ticker), TIMER_MODE);
}

/* Counts every slot that has passed. The timer is off, and the ring has no other writer. */
static void ticker_settle(struct fpsample_ticker *ticker, u64 now_ns)
{
	struct fpsample_ring *ring = &ticker->channel->ring;
	u64 slots, throttled;

	if (!ticker->is_wanted)
		return;
	ticker->slot_ns -= (u64)ticker->paused_slots * ticker->period_ns;
	slots = skip_slots_that_end_by(ticker, now_ns);
	throttled = min_t(u64, slots, ticker->paused_slots);
	count_loss(ring, &ring->loss.throttled, throttled);
	count_loss(ring, ticker->is_running ? &ring->loss.missed : &ring->loss.offline,
		   slots - throttled);
	ticker->paused_slots = 0;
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
	ticker_start(ticker, &ticker->channel->ring.loss.offline);
	local_irq_enable();
	return 0;
}

/* Left alone, even a pinned timer would move to another CPU, and write to this one's ring. */
static int cpu_goes_offline(unsigned int cpu, struct hlist_node *node)
{
	struct fpsample_ticker *ticker = hotplug_ticker(node, cpu);

	hrtimer_cancel(&ticker->timer);
	local_irq_disable();
	ticker_settle(ticker, ktime_get_ns());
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

int fpsample_sampler_init(struct fpsample_sampler *sampler, const struct fpsample_config *config,
			  struct fpsample_buffer *buffer)
{
	unsigned int cpu;

	sampler->tickers = alloc_percpu(struct fpsample_ticker);
	if (!sampler->tickers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct fpsample_ticker *ticker = per_cpu_ptr(sampler->tickers, cpu);

		fpsample_hrtimer_setup(&ticker->timer, tick, TIMER_MODE);
		ticker->channel = &buffer->channels[cpu];
		ticker->random = get_random_u64();
		ticker->period_ns = buffer->layout.period_ns;
		ticker->depth = config->depth;
		ticker->record_size = fpsample_largest_record(config->depth);
		ticker->watches_irqs = config->flags & FPSAMPLE_CONFIG_IRQS;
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

	ticker_start(ticker, &ticker->channel->ring.loss.missed);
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

		ticker->slot_ns = start_ns;
		ticker->is_wanted = fpsample_config_has_cpu(config, cpu);
	}
	on_each_cpu(start_this_cpu, sampler, true);
	cpus_read_unlock();
	return start_ns;
}

void fpsample_sampler_stop(struct fpsample_sampler *sampler)
{
	unsigned int cpu;
	u64 now_ns;

	cpus_read_lock();
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu_ptr(sampler->tickers, cpu)->timer);
	now_ns = ktime_get_ns();
	for_each_possible_cpu(cpu) {
		struct fpsample_ticker *ticker = per_cpu_ptr(sampler->tickers, cpu);

		ticker_settle(ticker, now_ns);
		ticker->is_wanted = false;
	}
	cpus_read_unlock();
	cpuhp_state_remove_instance_nocalls(hotplug_state, &sampler->hotplug);
}
