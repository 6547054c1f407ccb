// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/digest.h"

/* About a millisecond. A power of two leaves the low bytes of every difference zero. */
#define TIME_GRAIN_NS (UINT64_C(1) << 20)
/* A CPU idles in one or two places. Ticks elsewhere pass one by one. */
#define SUMS_FOR_CPU 6

struct idle_sum {
	struct task task; /* owns its name and its labels */
	struct stack stack;
	u8 context;
	u64 weight;
	u32 late_ns; /* of the worst, if they are unexplained */
	u64 late_at_ns;
};

struct idle_cpu {
	struct idle_sum sums[SUMS_FOR_CPU];
	u32 count;
};

struct digest {
	struct stage stage;
	const struct origin *origin;
	VECTOR(struct idle_cpu) cpus;
	u64 last_ns, end_ns; /* of the sums */
};

static bool is_on_time(const struct sample *sample)
{
	return sample->context != CONTEXT_HARDIRQ && sample->context != CONTEXT_UNEXPLAINED &&
	       !(sample->flags & SAMPLE_MASKED) && sample->weight == 1;
}

/* A board's exit from idle varies, and can leave many a tick unexplained. */
static bool is_summed(const struct event *event)
{
	const struct sample *sample = &event->sample;

	if (sample->context == CONTEXT_UNEXPLAINED)
		return !event->task->tid && sample->weight == 1;
	return sample->context == CONTEXT_IDLE && is_on_time(sample);
}

static bool sum_takes(const struct idle_sum *sum, const struct event *event)
{
	const struct stack *stack = event->sample.stack;

	if (sum->task.id != event->task->id || sum->context != event->sample.context ||
	    sum->stack.depth != stack->depth)
		return false;
	for (u32 i = 0; sum->stack.id != stack->id && i < stack->depth; i++)
		if (sum->stack.frames[i].address != stack->frames[i].address ||
		    sum->stack.frames[i].symbol != stack->frames[i].symbol)
			return false;
	return true;
}

static void sum_init(struct idle_sum *sum, const struct event *event)
{
	const struct stack *stack = event->sample.stack;

	*sum = (struct idle_sum){ .task = *event->task,
				  .stack = *stack,
				  .context = event->sample.context };
	sum->task.name = xstrdup(event->task->name);
	labels_get(&sum->task.labels);
	sum->stack.frames =
		stack->depth ? xduplicate(stack->frames, stack->depth * sizeof(*stack->frames)) :
			       NULL;
}

static void sum_deinit(struct idle_sum *sum)
{
	labels_put(&sum->task.labels);
	free((void *)sum->task.name);
	free((void *)sum->stack.frames);
}

/* NULL if the CPU has no room for another. */
static struct idle_sum *find_sum(struct digest *self, const struct event *event)
{
	struct idle_cpu *cpu;

	vector_reserve(&self->cpus, event->cpu + 1);
	self->cpus.count = max(self->cpus.count, event->cpu + (size_t)1);
	cpu = &self->cpus.items[event->cpu];
	for (u32 i = 0; i < cpu->count; i++)
		if (sum_takes(&cpu->sums[i], event))
			return &cpu->sums[i];
	if (cpu->count == SUMS_FOR_CPU)
		return NULL;
	sum_init(&cpu->sums[cpu->count], event);
	return &cpu->sums[cpu->count++];
}

static void sum_add(struct idle_sum *sum, const struct event *event)
{
	sum->weight++;
	if (sum->context == CONTEXT_UNEXPLAINED && event->sample.late_ns > sum->late_ns) {
		sum->late_ns = event->sample.late_ns;
		sum->late_at_ns = event->time_ns;
	}
}

static int put_sum(struct digest *self, u16 cpu, const struct idle_sum *sum)
{
	struct event event = {
		.type = EVENT_SAMPLE,
		.cpu = cpu,
		.time_ns = sum->late_at_ns ?: self->last_ns,
		.task = &sum->task,
		.sample = { .stack = &sum->stack,
			    .weight = sum->weight,
			    .late_ns = sum->late_ns,
			    .context = sum->context,
			    .flags = SAMPLE_DIGESTED },
	};

	return sink_put(self->stage.next, &event);
}

static int digest_finish(struct stage *stage)
{
	struct digest *self = container_of(stage, struct digest, stage);
	int err = 0;

	vector_for_each(cpu, &self->cpus) {
		for (u32 i = 0; i < cpu->count; i++) {
			if (!err)
				err = put_sum(self, cpu - self->cpus.items, &cpu->sums[i]);
			sum_deinit(&cpu->sums[i]);
		}
		cpu->count = 0;
	}
	self->end_ns = 0;
	return err;
}

static int digest_put(struct sink *sink, struct event *event)
{
	struct digest *self = container_of(sink, struct digest, stage.sink);
	struct sample *sample = &event->sample;
	struct idle_sum *sum;

	if (event->time_ns >= self->end_ns) {
		u64 into_ns = (event->time_ns + origin_calendar_offset(self->origin)) % IDLE_SUM_NS;

		if (digest_finish(&self->stage))
			return -1;
		self->last_ns = max(self->last_ns, event->time_ns - min(event->time_ns, into_ns));
		self->end_ns = event->time_ns - into_ns + IDLE_SUM_NS;
	}
	if (event->type != EVENT_SAMPLE || event->cpu >= MAX_CPUS)
		return sink_put(self->stage.next, event);

	sum = is_summed(event) ? find_sum(self, event) : NULL;
	if (!sum && !is_on_time(sample)) {
		self->last_ns = max(self->last_ns, event->time_ns);
		return sink_put(self->stage.next, event);
	}
	self->last_ns = max(self->last_ns, event->time_ns & ~(TIME_GRAIN_NS - 1));
	if (sum) {
		sum_add(sum, event);
		return 0;
	}
	event->time_ns = self->last_ns;
	sample->late_ns = sample->unmask_distance = 0;
	sample->flags = SAMPLE_DIGESTED;
	return sink_put(self->stage.next, event);
}

static void digest_destroy(struct stage *stage)
{
	struct digest *self = container_of(stage, struct digest, stage);

	vector_for_each(cpu, &self->cpus)
		for (u32 i = 0; i < cpu->count; i++)
			sum_deinit(&cpu->sums[i]);
	free(self->cpus.items);
	free(self);
}

struct stage *digest_create(const struct origin *origin)
{
	struct digest *self = xcalloc(1, sizeof(*self));

	self->stage = (struct stage){ .sink.put = digest_put,
				      .finish = digest_finish,
				      .destroy = digest_destroy };
	self->origin = origin;
	return &self->stage;
}
