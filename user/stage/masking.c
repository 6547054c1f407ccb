// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/masking.h"

#include "base/memory.h"

/*
 * Even an undisturbed tick is late, by the timer's own delay and the exit from idle. Both differ
 * between boards by orders of magnitude, so they are learnt from the latest ticks, on each CPU and
 * apart for idle and busy.
 */
#define HISTORY 64
#define FIRST_ESTIMATE 8
/* Once the history is full, only one tick in so many enters it. */
#define LEARN_EVERY 16

struct history {
	u32 late_ns[HISTORY];
	u32 seen;
};

struct baseline {
	struct history quiet; /* ticks since whose predecessor no other interrupt came */
	struct history all;
	u32 limit_ns; /* later than this is not ordinary; 0 until it is known */
	u32 skip;
};

struct masking {
	struct stage stage;
	struct baseline baselines[MAX_CPUS][2];
};

static int by_value(const void *a, const void *b)
{
	return compare(*(const u32 *)a, *(const u32 *)b);
}

static u64 history_quantile(const struct history *history, u32 sixteenths)
{
	struct history sorted = *history;
	u32 count = min(history->seen, (u32)HISTORY);

	qsort(sorted.late_ns, count, sizeof(sorted.late_ns[0]), by_value);
	return sorted.late_ns[count * sixteenths / 16];
}

/*
 * Quiet ticks are a control group: no handler can have delayed them, so nearly all their spread is
 * ordinary. In a storm there are none, and only the earliest ticks can be trusted.
 */
static u32 estimate_limit(const struct baseline *baseline)
{
	u64 ordinary_ns = baseline->quiet.seen >= FIRST_ESTIMATE ?
				  history_quantile(&baseline->quiet, 14) :
				  history_quantile(&baseline->all, 1);

	return min(2 * ordinary_ns + 1, (u64)UINT32_MAX);
}

static __noinline void learn(struct baseline *baseline, const struct sample *sample)
{
	u32 seen = ++baseline->all.seen;

	baseline->all.late_ns[(seen - 1) % HISTORY] = sample->late_ns;
	if (!(sample->flags & SAMPLE_AFTER_IRQ))
		baseline->quiet.late_ns[baseline->quiet.seen++ % HISTORY] = sample->late_ns;
	if (seen % (seen < HISTORY ? FIRST_ESTIMATE : HISTORY) == 0)
		baseline->limit_ns = estimate_limit(baseline);
	baseline->skip = seen < HISTORY ? 0 : LEARN_EVERY - 1;
}

/*
 * Learns from @sample, and returns how late it may ordinarily be, or 0. A quiet CPU takes long to
 * gather busy ticks. Until then the idle limit serves, which is the higher of the two.
 */
static u32 ordinary_limit(struct baseline *of_cpu, bool idle, const struct sample *sample)
{
	struct baseline *baseline = &of_cpu[idle];

	if (!baseline->skip--)
		learn(baseline, sample);
	return baseline->limit_ns ?: of_cpu[true].limit_ns;
}

/*
 * Returns whether the tick's lateness has an explanation. Even the ordinary delay can swallow the
 * next tick, since two may fall due close together.
 */
static bool classify(struct masking *self, u16 cpu, struct sample *sample)
{
	/* The idle loop sleeps with interrupts masked, so there the flag says nothing. */
	bool idle = sample->context == CONTEXT_IDLE;
	u32 limit_ns;

	if (!sample->irq_name) {
		if (!idle && sample->flags & SAMPLE_AFTER_UNMASK) {
			sample->flags |= SAMPLE_MASKED;
			return true;
		}
		limit_ns = ordinary_limit(self->baselines[cpu], idle, sample);
		if (sample->late_ns <= limit_ns)
			return true;
		if (!limit_ns || !(sample->flags & SAMPLE_AFTER_IRQ))
			return false;
	}
	sample->context = CONTEXT_HARDIRQ;
	return true;
}

static __noinline int put_missed(struct sink *next, const struct event *tick)
{
	struct event event = {
		.type = EVENT_LOSS,
		.cpu = tick->cpu,
		.time_ns = tick->time_ns,
		.loss.missed = tick->sample.missed,
	};

	return sink_put(next, &event);
}

static int masking_put(struct sink *sink, struct event *event)
{
	struct masking *self = container_of(sink, struct masking, stage.sink);
	struct sample *sample = &event->sample;

	if (event->type == EVENT_SAMPLE && event->cpu < MAX_CPUS) {
		if (classify(self, event->cpu, sample))
			sample->weight += sample->missed;
		else if (sample->missed && put_missed(self->stage.next, event))
			return -1;
	}
	return sink_put(self->stage.next, event);
}

static void masking_destroy(struct stage *stage)
{
	free(container_of(stage, struct masking, stage));
}

struct stage *masking_create(void)
{
	struct masking *self = xcalloc(1, sizeof(*self));

	self->stage = (struct stage){ .sink.put = masking_put, .destroy = masking_destroy };
	return &self->stage;
}
