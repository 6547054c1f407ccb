// SPDX-License-Identifier: GPL-2.0-only
#include "backoff.h"

#include <linux/ktime.h>

#define MAX_PAUSE_NS NSEC_PER_SEC
/* The probes may save up their share of so long, so that a mere burst of interrupts is seen whole. */
#define PROBE_CREDIT_NS (250 * NSEC_PER_MSEC)
#define TIMED_CLOCK_READS 4
/* A call reads the clock once. The tracepoint and the bookkeeping each take about as long again. */
#define CLOCK_READS_A_CALL 3
/* A measurement above this was held up, and must not turn a trickle of interrupts into a storm. */
#define MAX_CALL_NS 500
#define MAX_RECORD_NS (20 * NSEC_PER_USEC)
/* Jobs and steps are of use only in unbroken runs, so a rest is long enough to pay for one. */
#define REST_JIFFIES (HZ / 10)

DEFINE_PER_CPU(struct fpsample_backoff, fpsample_backoff);

/*
 * Most of a tick's cost is the interrupt that brings it, which the callback cannot time. The least
 * lateness in a window stands for that: it grows when a tracer or an emulator slows every interrupt,
 * but not when other code masks them now and then.
 */
void fpsample_backoff_close_window(struct fpsample_backoff *backoff, u64 tick_start_ns)
{
	u64 now_ns = ktime_get_ns();
	u64 tick_ns = backoff->least_late_ns + now_ns - tick_start_ns;
	u64 window_ns = now_ns - min(now_ns, backoff->window_start_ns);
	u64 spent_ns = min(tick_ns * FPSAMPLE_BACKOFF_WINDOW + backoff->probes_ns, window_ns);
	u64 earned_ns = spent_ns * 100 / FPSAMPLE_MAX_SHARE_PERCENT;

	if (earned_ns > window_ns)
		backoff->resume_ns = now_ns + min_t(u64, earned_ns - window_ns, MAX_PAUSE_NS);
	backoff->window_start_ns = max(now_ns, backoff->resume_ns);
	backoff->least_late_ns = U32_MAX;
	backoff->ticks = 0;
	backoff->probes_ns = 0;
}

/* Anew for each batch, since a core's speed changes. */
static u32 measure_call_ns(void)
{
	u64 start_ns = ktime_get_ns(), spent_ns;

	for (int i = 0; i < TIMED_CLOCK_READS; i++)
		spent_ns = ktime_get_ns() - start_ns;
	return min_t(u64, spent_ns * CLOCK_READS_A_CALL / TIMED_CLOCK_READS, MAX_CALL_NS);
}

void fpsample_backoff_count_probes(u32 calls)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);

	backoff->probes_ns += (u64)calls * backoff->call_ns;
}

/* Returns by when a share of so many @percent will have paid for @spent_ns too. */
static u64 pay(u64 paid_ns, u64 spent_ns, u32 percent, u64 now_ns)
{
	return max(paid_ns, now_ns - min_t(u64, now_ns, PROBE_CREDIT_NS)) +
	       spent_ns * 100 / percent;
}

u64 fpsample_backoff_pay_probes(u32 calls, u64 now_ns)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);

	backoff->call_ns = measure_call_ns();
	fpsample_backoff_count_probes(calls);
	backoff->probes_paid_ns = pay(backoff->probes_paid_ns, (u64)calls * backoff->call_ns,
				      FPSAMPLE_PROBE_SHARE_PERCENT, now_ns);
	return backoff->probes_paid_ns;
}

u32 fpsample_backoff_count_record(u64 start_ns)
{
	/* The tracepoint and the clock, which lie outside the measurement, add about half. */
	u32 spent_ns = min_t(u64, (ktime_get_ns() - start_ns) * 3 / 2, MAX_RECORD_NS);

	this_cpu_ptr(&fpsample_backoff)->probes_ns += spent_ns;
	return spent_ns;
}

static void pay_share(struct fpsample_share *share, u32 records, u32 percent, u64 now_ns)
{
	share->paid_ns = pay(share->paid_ns, (u64)records * share->record_ns, percent, now_ns);
	if (share->paid_ns > now_ns)
		share->resume_jiffies = get_jiffies_64() + REST_JIFFIES;
}

void fpsample_backoff_pay_job(u64 start_ns)
{
	struct fpsample_share *share = this_cpu_ptr(&fpsample_backoff.shares[FPSAMPLE_SHARE_JOBS]);

	share->record_ns = fpsample_backoff_count_record(start_ns);
	pay_share(share, 1, FPSAMPLE_JOB_SHARE_PERCENT, start_ns);
}

/* Steps differ tenfold in size, so what lies outside the measurement is timed too. */
void fpsample_backoff_pay_steps(u64 start_ns)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);
	struct fpsample_share *share = &backoff->shares[FPSAMPLE_SHARE_STEPS];
	u64 end_ns = ktime_get_mono_fast_ns();
	u64 call_ns = CLOCK_READS_A_CALL * (ktime_get_mono_fast_ns() - end_ns);

	share->record_ns = min_t(u64, end_ns - start_ns + call_ns, MAX_RECORD_NS);
	backoff->probes_ns += FPSAMPLE_STEP_BATCH * share->record_ns;
	backoff->steps = 0;
	pay_share(share, FPSAMPLE_STEP_BATCH, FPSAMPLE_STEP_SHARE_PERCENT, start_ns);
}
