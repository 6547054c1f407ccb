// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/trigger.h"

#include <signal.h>

#include "base/text.h"
#include "base/units.h"
#include "event/charge.h"
#include "event/delay.h"
#include "stage/lateness.h"

#define SHARE_WINDOW_NS NSEC_PER_SEC
#define WATCHED_THREADS 256

struct share {
	u64 since_ns;
	u64 kernel_ticks;
	u64 lost_ticks; /* which could have been anything, and count on neither side */
	bool over;	/* a CPU that stays busy is one trigger, not one each second */
};

/* A long wait comes in pieces. */
struct watched_thread {
	s32 tid;
	u64 runnable_ns;
};

struct trigger {
	struct stage stage;
	struct trigger_options options;
	u32 hz;
	u64 threshold_ns;
	s32 tid; /* -1 if the thread is given by name */
	struct stage *lateness;
	bool was_asleep; /* the tick in hand woke an undisturbed CPU, which may just be slow to wake */
	struct sink classified;
	struct watched_thread threads[WATCHED_THREADS];
	struct share shares[MAX_CPUS];
};

static volatile sig_atomic_t signalled;

/*
 * Tick n is due anywhere in slot n, so two ticks can be two periods apart. The first one in a
 * section is thus due within two periods of its start, and waits for the rest of it.
 */
u32 trigger_stall_hz(u64 stall_ns)
{
	return (4 * NSEC_PER_SEC + stall_ns - 1) / stall_ns;
}

u64 trigger_stall_threshold_ns(u64 stall_ns, u32 hz)
{
	u64 gap_ns = (2 * NSEC_PER_SEC + hz - 1) / hz;

	return stall_ns - min(stall_ns, gap_ns);
}

static void on_signal(int number)
{
	signalled = true;
}

void trigger_catch_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
}

static __printf(3, 4) int put_mark(struct trigger *self, const struct event *cause,
				   const char *format, ...)
{
	struct event mark = { .type = EVENT_MARK, .cpu = cause->cpu, .time_ns = cause->time_ns };
	char *reason __free = NULL;
	va_list args;

	va_start(args, format);
	reason = xvasprintf(format, args);
	va_end(args);
	mark.mark = text_clean(reason);
	return sink_put(self->stage.next, &mark);
}

/* NULL if the sample is no stall, however late. */
static const char *stall_cause(const struct trigger *self, const struct sample *sample)
{
	if (sample->context == CONTEXT_HARDIRQ)
		return "in an interrupt handler";
	if (sample->flags & SAMPLE_MASKED)
		return "interrupts off";
	return sample->context == CONTEXT_UNEXPLAINED && !self->was_asleep ? "unexplained" : NULL;
}

static int check_stall(struct trigger *self, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const char *cause = stall_cause(self, sample);

	if (!self->options.stall_ns || sample->late_ns < self->threshold_ns || !cause)
		return 0;
	return put_mark(self, event, "stall: %s for at least %s", cause,
			format_duration(sample->late_ns).text);
}

static int check_share(struct trigger *self, const struct event *event)
{
	struct share *share = &self->shares[event->cpu];
	const struct sample *sample = &event->sample;
	u64 elapsed_ns = event->time_ns - share->since_ns;
	bool was_over = share->over;
	double kernel_percent;
	u64 slots;

	if (!share->since_ns || event->time_ns < share->since_ns) {
		share->since_ns = event->time_ns;
		return 0;
	}
	if (context_is_kernel(sample->context))
		share->kernel_ticks += sample->weight;
	if (elapsed_ns < SHARE_WINDOW_NS)
		return 0;
	slots = (double)elapsed_ns * self->hz / NSEC_PER_SEC;
	kernel_percent =
		min(100.0, percent(share->kernel_ticks, slots - min(slots, share->lost_ticks)));
	*share = (struct share){ .since_ns = event->time_ns,
				 .over = kernel_percent >= self->options.kernel_percent };
	if (!share->over || was_over)
		return 0;
	return put_mark(self, event, "kernel share: %.0f%% of the CPU for a second",
			kernel_percent);
}

static int check_classified(struct sink *sink, struct event *event)
{
	struct trigger *self = container_of(sink, struct trigger, classified);

	if (event->cpu >= MAX_CPUS)
		return 0;
	if (event->type == EVENT_LOSS)
		self->shares[event->cpu].lost_ticks += lost_ticks(&event->loss);
	if (event->type != EVENT_SAMPLE)
		return 0;
	if (check_stall(self, event))
		return -1;
	return self->options.kernel_percent ? check_share(self, event) : 0;
}

static bool is_watched(const struct trigger *self, const struct event *event)
{
	static const struct charge_options usual;

	if (self->tid >= 0)
		return event->task->tid == self->tid;
	return charge_matches(&usual, event, LABEL_TASK, self->options.thread);
}

static int check_runnable(struct trigger *self, const struct event *event)
{
	const struct task *task = event->task;
	struct watched_thread *thread = &self->threads[(u32)task->tid % WATCHED_THREADS];
	u64 before_ns = 0, limit_ns = self->options.runnable_ns;

	if (!limit_ns || !is_watched(self, event))
		return 0;
	if (thread->tid == task->tid && event->sample.flags & SAMPLE_CONTINUED)
		before_ns = thread->runnable_ns;
	thread->tid = task->tid;
	thread->runnable_ns =
		event->sample.context == CONTEXT_RUNNABLE ? before_ns + event->sample.weight : 0;
	if (thread->runnable_ns < limit_ns || before_ns >= limit_ns)
		return 0;
	return put_mark(self, event, "runnable: %s (%d) waited %s for a CPU", task->name, task->tid,
			format_duration(thread->runnable_ns).text);
}

static bool is_too_late(const struct trigger *self, const struct event *event)
{
	return self->options.late_ns && event->sample.weight >= self->options.late_ns &&
	       !(event->delay->flags & (DELAY_VOID | DELAY_NOT_LATE)) && is_watched(self, event);
}

static int put_too_late(struct trigger *self, struct event *event)
{
	delay_ask(event, DETAIL_ALL);
	if (sink_put(self->stage.next, event))
		return -1;
	return put_mark(self, event, "late: %s (%d) ran %s late", event->task->name,
			event->task->tid, format_duration(event->sample.weight).text);
}

static int trigger_put(struct sink *sink, struct event *event)
{
	struct trigger *self = container_of(sink, struct trigger, stage.sink);

	if (event->type == EVENT_SYNC && signalled) {
		signalled = false;
		if (put_mark(self, &(struct event){ .cpu = CPU_UNKNOWN, .time_ns = event->time_ns },
			     "SIGUSR1"))
			return -1;
	}
	if (event->type == EVENT_DELAY && is_too_late(self, event))
		return put_too_late(self, event);
	/* First, because the lateness stage changes the event. */
	if (sink_put(self->stage.next, event))
		return -1;
	if (event->type == EVENT_WAIT)
		return check_runnable(self, event);
	if (event->type == EVENT_DELAY)
		return 0;
	self->was_asleep = event->type == EVENT_SAMPLE && event->sample.context == CONTEXT_IDLE &&
			   !(event->sample.flags & SAMPLE_AFTER_IRQ);
	return sink_put(&self->lateness->sink, event);
}

static void trigger_destroy(struct stage *stage)
{
	struct trigger *self = container_of(stage, struct trigger, stage);

	self->lateness->destroy(self->lateness);
	free(self);
}

struct stage *trigger_create(const struct trigger_options *options, const struct origin *origin)
{
	struct trigger *self = xcalloc(1, sizeof(*self));
	u64 tid;

	self->stage = (struct stage){ .sink.put = trigger_put, .destroy = trigger_destroy };
	self->options = *options;
	self->hz = origin->hz;
	/* Lateness stops counting at about four seconds. */
	self->threshold_ns =
		min(trigger_stall_threshold_ns(options->stall_ns, origin->hz), (u64)UINT32_MAX);
	self->tid = options->thread && !parse_number(options->thread, 0, INT32_MAX, &tid) ?
			    (s32)tid :
			    -1;
	self->classified.put = check_classified;
	self->lateness = lateness_create();
	self->lateness->next = &self->classified;
	return &self->stage;
}
