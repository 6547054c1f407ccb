/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the ticks and probes of all streams from taking over a CPU. Interrupts must be off. */
#ifndef FPSAMPLE_BACKOFF_H
#define FPSAMPLE_BACKOFF_H

#include <linux/jiffies.h>
#include <linux/minmax.h>
#include <linux/percpu.h>

/* The most that a CPU gives to probes and to ticks, each from its expiry on. */
#define FPSAMPLE_MAX_SHARE_PERCENT 25
#define FPSAMPLE_BACKOFF_WINDOW 64
/* The most of that for the probes while they watch. Nobody chose their rate, so it is small. */
#define FPSAMPLE_PROBE_SHARE_PERCENT 2
#define FPSAMPLE_PROBE_BATCH 1024
/* The same for the probes on jobs. It is apart, so that a storm of those costs no handler its ticks. */
#define FPSAMPLE_JOB_SHARE_PERCENT 5
/* Steps may have all of a CPU's share, so ticks give way first: one lost step voids whole delays. */
#define FPSAMPLE_STEP_SHARE_PERCENT FPSAMPLE_MAX_SHARE_PERCENT
/* One step in so many is timed. It is a prime, since their kinds come in a pattern. */
#define FPSAMPLE_STEP_BATCH 17

enum fpsample_share_of {
	FPSAMPLE_SHARE_JOBS,
	FPSAMPLE_SHARE_STEPS,
	FPSAMPLE_SHARE_COUNT
};

/* Of probes that write a record at each call. */
struct fpsample_share {
	u32 record_ns; /* what the last one cost */
	u64 paid_ns;
	u64 resume_jiffies;
};

struct fpsample_backoff {
	u64 window_start_ns;
	u64 resume_ns; /* no tick may fall due before this */
	u32 least_late_ns;
	u32 ticks;
	u64 probes_ns;	    /* spent in this window */
	u64 probes_paid_ns; /* by when their share will have paid for all their calls */
	u32 call_ns;	    /* what one costs */
	u32 steps;	    /* since the last that was timed */
	struct fpsample_share shares[FPSAMPLE_SHARE_COUNT];
};

DECLARE_PER_CPU(struct fpsample_backoff, fpsample_backoff);

void fpsample_backoff_close_window(struct fpsample_backoff *backoff, u64 tick_start_ns);

/* Counts calls that cannot be avoided, by probes that rest. */
void fpsample_backoff_count_probes(u32 calls);
/* Counts a batch of calls by probes that watch. Returns the time until which they must rest. */
u64 fpsample_backoff_pay_probes(u32 calls, u64 now_ns);
/* Counts a probe that has written a record since @start_ns. Returns what it cost. */
u32 fpsample_backoff_count_record(u64 start_ns);
/* The same for a job's record, which may set those probes to rest. */
void fpsample_backoff_pay_job(u64 start_ns);
void fpsample_backoff_pay_steps(u64 start_ns);

/* Likewise for a step. */
static inline void fpsample_backoff_count_step(u64 start_ns)
{
	if (unlikely(++this_cpu_ptr(&fpsample_backoff)->steps == FPSAMPLE_STEP_BATCH))
		fpsample_backoff_pay_steps(start_ns);
}

/* Whether they rest, by jiffies, which cost less to read than the clock. If so, the call is counted. */
static inline bool fpsample_backoff_skips(enum fpsample_share_of probes)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);
	const struct fpsample_share *share = &backoff->shares[probes];

	if (time_after_eq64(get_jiffies_64(), share->resume_jiffies))
		return false;
	/* It has still paid for the tracepoint, which is about a third. */
	backoff->probes_ns += share->record_ns / 3;
	return true;
}

/* Counts a tick whose work is done. Returns the time before which no other may fall due. */
static inline u64 fpsample_backoff_count(u64 tick_start_ns, u32 late_ns)
{
	struct fpsample_backoff *backoff = this_cpu_ptr(&fpsample_backoff);

	backoff->least_late_ns = min(backoff->least_late_ns, late_ns);
	if (unlikely(++backoff->ticks == FPSAMPLE_BACKOFF_WINDOW))
		fpsample_backoff_close_window(backoff, tick_start_ns);
	return backoff->resume_ns;
}

#endif
