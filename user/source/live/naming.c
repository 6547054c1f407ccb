// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/naming.h"

#include "base/text.h"
#include "source/live/waits.h"

_Static_assert((int)CONTEXT_USER == FPSAMPLE_CONTEXT_USER &&
		       (int)CONTEXT_TASK == FPSAMPLE_CONTEXT_TASK &&
		       (int)CONTEXT_SOFTIRQ == FPSAMPLE_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_IDLE == FPSAMPLE_CONTEXT_IDLE,
	       "contexts are copied");
_Static_assert(SAMPLE_AFTER_UNMASK == FPSAMPLE_SAMPLE_UNMASKED &&
		       SAMPLE_AFTER_IRQ == FPSAMPLE_SAMPLE_OTHER_IRQS,
	       "flags are copied");
_Static_assert((s32)FPSAMPLE_NO_PID == -1, "ids are copied");

struct known_task {
	struct task task;
	char name[sizeof(((struct fpsample_task *)NULL)->comm) + 1];
};

struct naming {
	struct sink *sink; /* during a call */
	u32 nr_cpus;
	struct waits waits;
	CACHE(struct fpsample_task, struct known_task, 8) tasks;
	struct stacks stacks;
};

static const struct task *find_task(struct naming *naming, const struct fpsample_task *raw)
{
	__auto_type slot = cache_slot(&naming->tasks, raw);
	struct known_task *known = &slot->value;

	if (unlikely(!cache_holds(slot, raw))) {
		slot->key = *raw;
		memcpy(known->name, raw->comm, sizeof(raw->comm));
		known->task = task_new(raw->pid, raw->tid, known->name);
	}
	return &known->task;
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
	const __u64 *words = (const void *)((const char *)raw + raw->stack.offset);
	struct event event;

	/* Field by field: clearing the whole union would cost a tenth of this function. */
	event.type = EVENT_SAMPLE;
	event.cpu = raw->record.ring;
	event.time_ns = raw->record.time_ns;
	event.task = find_task(naming, &raw->task);
	event.sample = (struct sample){
		.stack = stacks_find(&naming->stacks, words, raw->stack.words, raw->stack.end),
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
		const struct fpsample_irq *irq = (const void *)(words + raw->stack.words);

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
		.task = find_task(naming, &raw->task),
	};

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

	if (raw->record.size >= sizeof(*raw))
		event.loss.storm = raw->storm;
	if (raw->events && is_cpu)
		waits_forget(&naming->waits);
	return sink_put(naming->sink, &event);
}

static int put_record(struct naming *naming, const struct fpsample_record *record)
{
	if (likely(record->type == FPSAMPLE_RECORD_SAMPLE))
		return put_sample(naming, (const void *)record);

	switch (record->type) {
	case FPSAMPLE_RECORD_HANDLER:
		return put_handler(naming, (const void *)record);
	case FPSAMPLE_RECORD_LOSS:
		return put_loss(naming, (const void *)record);
	case FPSAMPLE_RECORD_SWITCH:
		return waits_switch(&naming->waits, (const void *)record, naming->sink);
	case FPSAMPLE_RECORD_WAKEUP:
		waits_wakeup(&naming->waits, (const void *)record);
		break;
	case FPSAMPLE_RECORD_MODULE:
		stacks_flush(&naming->stacks);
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

	stacks_end_batch(&naming->stacks);
	return err;
}

struct naming *naming_create(struct names *names, u32 nr_cpus, u64 min_wait_ns)
{
	struct naming *naming = xcalloc(1, sizeof(*naming));

	naming->nr_cpus = nr_cpus;
	naming->stacks.names = names;
	naming->waits = (struct waits){ .stacks = &naming->stacks, .min_ns = min_wait_ns };
	return naming;
}

void naming_destroy(struct naming *naming)
{
	waits_forget(&naming->waits);
	names_destroy(naming->stacks.names);
	free(naming);
}
