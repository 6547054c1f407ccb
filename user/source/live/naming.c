// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/naming.h"

#include "base/text.h"
#include "source/live/causes.h"
#include "source/live/delays/tracker.h"
#include "source/live/waits.h"

_Static_assert((int)CONTEXT_USER == FPSAMPLE_CONTEXT_USER &&
		       (int)CONTEXT_TASK == FPSAMPLE_CONTEXT_TASK &&
		       (int)CONTEXT_SOFTIRQ == FPSAMPLE_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_IDLE == FPSAMPLE_CONTEXT_IDLE,
	       "contexts are copied");
_Static_assert(SAMPLE_AFTER_UNMASK == FPSAMPLE_SAMPLE_UNMASKED &&
		       SAMPLE_AFTER_IRQ == FPSAMPLE_SAMPLE_OTHER_IRQS,
	       "flags are copied");

struct naming {
	struct sink *sink; /* during a call */
	u32 nr_cpus;
	bool wants_causes;
	bool drops_ticks;
	struct tracker *tracker; /* NULL unless delays are wanted */
	struct task with_cause;	 /* holds a reference to its cause */
	struct causes causes;
	struct waits waits;
	struct threads threads;
	struct stacks stacks;
};

/* Takes over the reference to @cause. The result holds until the next call. */
static const struct task *add_cause(struct naming *naming, const struct task *task,
				    const struct value *cause)
{
	value_put(naming->with_cause.labels.of[LABEL_CAUSE]);
	naming->with_cause = task_relabel(task, LABEL_CAUSE, cause);
	return &naming->with_cause;
}

static inline const struct task *find_task(struct naming *naming, u32 cpu,
					   const struct fpsample_task *raw, bool in_softirq)
{
	const struct thread *thread = threads_find(&naming->threads, cpu, raw);

	if (likely(!naming->wants_causes))
		return &thread->task;
	return add_cause(naming, &thread->task,
			 causes_get(&naming->causes, thread, cpu, in_softirq));
}

static void take_delay(struct sample *sample, const struct fpsample_delay *delay)
{
	sample->late_ns -= min(sample->late_ns, delay->handlers_ns);
	if (delay->unmask_distance > 1 && delay->unmask_distance <= MAX_UNMASK_DISTANCE)
		sample->unmask_distance = delay->unmask_distance;
}

/* A tick that the kernel put off may have met a masked section only at the end of its wait. */
static void forget_unmasking(struct sample *sample)
{
	sample->flags &= ~SAMPLE_AFTER_UNMASK;
	sample->unmask_distance = 0;
}

static int put_sample(struct naming *naming, const struct fpsample_sample *raw)
{
	struct raw_stack stack = raw_stack_of(raw, &raw->stack, raw->flags & FPSAMPLE_SAMPLE_USER);
	struct event event;

	if (unlikely(naming->tracker)) {
		tracker_sample(naming->tracker, raw);
		if (naming->drops_ticks)
			return 0;
	}
	/* Field by field: clearing the whole union would cost a tenth of this function. */
	event.type = EVENT_SAMPLE;
	event.cpu = raw->record.ring;
	event.time_ns = raw->record.time_ns;
	event.task = find_task(naming, raw->record.ring, &raw->task,
			       raw->context == FPSAMPLE_CONTEXT_SOFTIRQ);
	event.sample = (struct sample){
		.stack = stacks_find(&naming->stacks, stack, raw->task.pid, raw->record.time_ns),
		.weight = 1,
		.late_ns = raw->late_ns,
		.missed = raw->missed,
		.context = raw->context <= FPSAMPLE_CONTEXT_IDLE ? raw->context : CONTEXT_TASK,
		.flags = raw->flags & (SAMPLE_AFTER_UNMASK | SAMPLE_AFTER_IRQ),
	};
	if (likely(raw->flags & FPSAMPLE_SAMPLE_DELAY))
		take_delay(&event.sample, (const void *)(raw + 1));
	if (unlikely(raw->flags & FPSAMPLE_SAMPLE_PUT_OFF))
		forget_unmasking(&event.sample);
	if (unlikely(raw->flags & FPSAMPLE_SAMPLE_GUEST))
		event.sample.flags |= SAMPLE_IN_GUEST;
	if (unlikely(raw->flags & FPSAMPLE_SAMPLE_IRQ)) {
		const struct fpsample_irq *irq = (const void *)(stack.words + stack.count);

		event.sample.irq = irq->number;
		event.sample.irq_name = text_intern(irq->name);
	}
	return sink_put(naming->sink, &event);
}

static int put_handler(struct naming *naming, const struct fpsample_handler *raw)
{
	struct event event = {
		.type = EVENT_SAMPLE,
		.cpu = raw->record.ring,
		.time_ns = raw->record.time_ns,
		.task = &threads_find(&naming->threads, raw->record.ring, &raw->task)->task,
	};

	if (naming->wants_causes)
		event.task = add_cause(
			naming, event.task,
			causes_get_handler(&naming->causes, &raw->irq, raw->callback, raw->ipi));
	event.sample = (struct sample){
		.stack = stacks_of_handler(&naming->stacks, raw),
		.weight = 1,
		.late_ns = raw->late_ns,
		.missed = raw->missed,
		.context = CONTEXT_HARDIRQ,
		.irq = raw->irq.number,
		.irq_name = text_intern(raw->irq.name),
	};
	return sink_put(naming->sink, &event);
}

static int put_loss(struct naming *naming, const struct fpsample_loss *raw)
{
	bool is_cpu = raw->record.ring < naming->nr_cpus;
	struct event event = {
		.type = EVENT_LOSS,
		.cpu = is_cpu ? raw->record.ring : CPU_UNKNOWN,
		.time_ns = raw->record.time_ns,
		.loss = { raw->full, raw->missed, raw->throttled, raw->events },
	};

	if (raw->record.size > offsetof(struct fpsample_loss, storm))
		event.loss.storm = raw->storm;
	if (naming->wants_causes && raw->jobs) {
		event.loss.events += raw->jobs;
		causes_forget(&naming->causes);
	}
	if (naming->tracker && raw->steps) {
		event.loss.events += raw->steps;
		if (tracker_lose_steps(naming->tracker, raw, naming->sink))
			return -1;
	}
	if (raw->events && is_cpu)
		waits_forget(&naming->waits);
	if (raw->offline && naming->stacks.spaces &&
	    spaces_restart(naming->stacks.spaces, event.time_ns))
		return -1;
	return sink_put(naming->sink, &event);
}

static int put_switch(struct naming *naming, const struct fpsample_switch *raw)
{
	return waits_switch(&naming->waits, raw,
			    find_task(naming, raw->record.ring, &raw->task, false), naming->sink);
}

static void take_fork(struct threads *threads, const struct fpsample_fork *raw)
{
	processes_fork(&threads->processes,
		       threads_find(threads, raw->record.ring, &raw->task)->host_pid, &raw->child);
}

static void take_job(struct naming *naming, const struct fpsample_job *raw)
{
	if (naming->wants_causes)
		causes_step(&naming->causes,
			    threads_find(&naming->threads, raw->record.ring, &raw->task), raw);
}

static int put_record(struct naming *naming, const struct fpsample_record *record)
{
	if (likely(record->type == FPSAMPLE_RECORD_SAMPLE))
		return put_sample(naming, (const void *)record);
	if (record->type == FPSAMPLE_RECORD_STEP && naming->tracker)
		return tracker_step(naming->tracker, (const void *)record, naming->sink);

	switch (record->type) {
	case FPSAMPLE_RECORD_HANDLER:
		return naming->drops_ticks ? 0 : put_handler(naming, (const void *)record);
	case FPSAMPLE_RECORD_LOSS:
		return put_loss(naming, (const void *)record);
	case FPSAMPLE_RECORD_SWITCH:
		return put_switch(naming, (const void *)record);
	case FPSAMPLE_RECORD_WAKEUP:
		waits_wakeup(&naming->waits, (const void *)record);
		break;
	case FPSAMPLE_RECORD_TASK:
		threads_describe(&naming->threads, (const void *)record);
		break;
	case FPSAMPLE_RECORD_FORK:
		take_fork(&naming->threads, (const void *)record);
		break;
	case FPSAMPLE_RECORD_GONE:
		processes_remove(&naming->threads.processes, (const void *)record);
		break;
	case FPSAMPLE_RECORD_JOB:
		take_job(naming, (const void *)record);
		break;
	case FPSAMPLE_RECORD_MODULE:
		stacks_flush(&naming->stacks);
		if (naming->tracker)
			tracker_forget_names(naming->tracker);
		names_update(naming->stacks.names, record);
		break;
	case FPSAMPLE_RECORD_SYMBOL:
		names_update(naming->stacks.names, record);
		break;
	}
	return 0;
}

int naming_put(struct naming *naming, const void *records, size_t size, struct sink *sink)
{
	const char *at = records, *end = at + size;

	naming->sink = sink;
	if (naming->stacks.spaces)
		spaces_collect(naming->stacks.spaces);
	while (at < end) {
		const struct fpsample_record *record = (const void *)at;

		at += record->size;
		if (put_record(naming, record))
			return -1;
	}
	return 0;
}

int naming_end_batch(struct naming *naming, u64 now_ns, bool is_last, struct sink *sink)
{
	int err = waits_sweep(&naming->waits, now_ns, is_last, sink);

	if (!err && is_last && naming->tracker)
		err = tracker_finish(naming->tracker, sink);
	stacks_end_batch(&naming->stacks);
	if (naming->stacks.spaces)
		spaces_end_batch(naming->stacks.spaces, now_ns);
	return err;
}

void naming_want_causes(struct naming *naming, bool wanted)
{
	naming->wants_causes = wanted;
	if (!wanted)
		causes_forget(&naming->causes);
}

void naming_be_frugal(struct naming *naming)
{
	naming->stacks.is_frugal = true;
}

void naming_want_delays(struct naming *naming, bool alone)
{
	naming->tracker = tracker_create(&naming->stacks, &naming->threads, naming->nr_cpus);
	naming->drops_ticks = alone;
}

struct naming *naming_create(struct names *names, struct spaces *spaces, u32 nr_cpus,
			     u64 min_wait_ns)
{
	struct naming *naming = xcalloc(1, sizeof(*naming));

	naming->nr_cpus = nr_cpus;
	naming->stacks.names = names;
	naming->stacks.spaces = spaces;
	naming->causes.names = names;
	threads_init(&naming->threads, nr_cpus);
	naming->waits = (struct waits){ .stacks = &naming->stacks, .min_ns = min_wait_ns };
	return naming;
}

void naming_destroy(struct naming *naming)
{
	if (naming->tracker)
		tracker_destroy(naming->tracker);
	waits_forget(&naming->waits);
	causes_forget(&naming->causes);
	value_put(naming->with_cause.labels.of[LABEL_CAUSE]);
	threads_deinit(&naming->threads);
	names_destroy(naming->stacks.names);
	free(naming);
}
