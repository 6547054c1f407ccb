// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/filter.h"

#include <string.h>

#include "base/cache.h"

/* The ticks of one CPU that were dropped, and not yet reported. */
struct dropped {
	u64 ticks;
	u64 last_ns;
};

struct filter_stage {
	struct stage stage;
	const struct filter *filter;
	const struct charge_options *charge;
	bool by_cpu, by_name;
	bool has_passed_any;
	u64 start_ns;
	VECTOR(struct dropped) dropped;		 /* by CPU */
	CACHE(struct likeness, bool, 10) scenes; /* whether their names pass */
	CACHE(u64, bool, 14) symbols;		 /* likewise, by id plus 1 */
};

static bool symbol_passes(struct filter_stage *self, const struct symbol *symbol)
{
	const u64 key = symbol->id + UINT64_C(1);
	__auto_type slot = cache_slot(&self->symbols, &key);

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = symbol_matches(symbol, self->filter->function);
	}
	return slot->value;
}

static bool stack_passes(struct filter_stage *self, const struct stack *stack)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (symbol_passes(self, stack->frames[i].symbol))
			return true;
	return false;
}

/* Views show some frames that the sample does not hold. */
static bool frames_pass(struct filter_stage *self, const struct sample *sample)
{
	const char *state = state_marker(sample->context, sample->flags & SAMPLE_MASKED);
	struct frame markers[2];
	struct stack shown = charge_frames(&(struct charge_options){}, sample, markers);

	return stack_passes(self, sample->stack) || stack_passes(self, &shown) ||
	       (state && symbol_passes(self, symbol_for_marker(state)));
}

static bool holds_module(const struct stack *stack, const char *pattern)
{
	for (u32 i = 0; i < stack->depth; i++) {
		const struct image *image = stack->frames[i].symbol->image;

		if (image && *image->label && name_matches(image->label, pattern))
			return true;
	}
	return false;
}

static bool names_pass(struct filter_stage *self, const struct event *event)
{
	const struct filter *filter = self->filter;

	for_each_label(label)
		if (filter->labels[label] &&
		    !charge_matches(self->charge, event, label, filter->labels[label]))
			return false;
	if (filter->module && !holds_module(event->sample.stack, filter->module))
		return false;
	return !filter->function || frames_pass(self, &event->sample);
}

static bool scene_passes(struct filter_stage *self, const struct event *event)
{
	const struct likeness key = likeness_of(event);
	__auto_type slot = cache_slot(&self->scenes, &key);

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = names_pass(self, event);
	}
	return slot->value;
}

static bool pid_passes(const struct filter *filter, const struct task *task)
{
	for (size_t i = 0; i < filter->pids.count; i++) {
		s32 pid = filter->pids.items[i];

		if (task->pid == pid || task->tid == pid ||
		    (filter->children && value_descends_from(task->labels.of[LABEL_PID], pid)))
			return true;
	}
	return !filter->pids.count;
}

static bool context_passes(const struct filter *filter, const struct sample *sample)
{
	u32 own = 1U << sample->context | (sample->flags & SAMPLE_MASKED ? FILTER_MASKED : 0);

	return !filter->contexts || filter->contexts & own;
}

static bool sample_passes(struct filter_stage *self, const struct event *event)
{
	if (!context_passes(self->filter, &event->sample) || !pid_passes(self->filter, event->task))
		return false;
	return !self->by_name || scene_passes(self, event);
}

static bool time_and_cpu_pass(const struct filter_stage *self, const struct event *event)
{
	const struct filter *filter = self->filter;
	u64 since_ns = event->time_ns - min(event->time_ns, self->start_ns);

	if (self->by_cpu && !(event->cpu < CPU_SETSIZE && CPU_ISSET(event->cpu, &filter->cpus)))
		return false;
	return since_ns >= filter->from_ns && (!filter->to_ns || since_ns < filter->to_ns);
}

/* Nobody knows whose a lost tick was, so its share is of these too. */
static void count_dropped(struct filter_stage *self, const struct event *event)
{
	size_t index = min(event->cpu, (u16)MAX_CPUS);
	struct dropped *dropped;

	vector_reserve(&self->dropped, index + 1);
	self->dropped.count = max(self->dropped.count, index + 1);
	dropped = &self->dropped.items[index];
	dropped->ticks += event->sample.weight + event->sample.missed;
	dropped->last_ns = event->time_ns;
}

/* Not while nothing else has come through, so that a run that finds nothing writes nothing. */
static int report_dropped(struct filter_stage *self)
{
	for (size_t cpu = 0; self->has_passed_any && cpu < self->dropped.count; cpu++) {
		struct dropped *dropped = &self->dropped.items[cpu];
		struct event event = {
			.type = EVENT_LOSS,
			.cpu = cpu < MAX_CPUS ? cpu : CPU_UNKNOWN,
			.time_ns = dropped->last_ns,
			.loss.filtered = dropped->ticks,
		};

		dropped->ticks = 0;
		if (event.loss.filtered && sink_put(self->stage.next, &event))
			return -1;
	}
	return 0;
}

static int put_sample(struct filter_stage *self, struct event *event)
{
	if (!time_and_cpu_pass(self, event))
		return 0;
	if (sample_passes(self, event)) {
		self->has_passed_any = true;
		return sink_put(self->stage.next, event);
	}
	if (event->type == EVENT_SAMPLE)
		count_dropped(self, event);
	return 0;
}

static int filter_put(struct sink *sink, struct event *event)
{
	struct filter_stage *self = container_of(sink, struct filter_stage, stage.sink);

	if (!self->start_ns)
		self->start_ns = event->time_ns;

	switch (event->type) {
	case EVENT_SAMPLE:
	case EVENT_WAIT:
	case EVENT_DELAY:
		return put_sample(self, event);
	case EVENT_LOSS:
		/* What was lost of no particular CPU may have been anywhere. */
		if (event->cpu != CPU_UNKNOWN && !time_and_cpu_pass(self, event))
			return 0;
		self->has_passed_any = true;
		break;
	case EVENT_SYNC:
		if (report_dropped(self))
			return -1;
		break;
	default:
		break;
	}
	return sink_put(self->stage.next, event);
}

static int filter_finish(struct stage *stage)
{
	return report_dropped(container_of(stage, struct filter_stage, stage));
}

static void filter_destroy(struct stage *stage)
{
	struct filter_stage *self = container_of(stage, struct filter_stage, stage);

	free(self->dropped.items);
	free(self);
}

u32 filter_labels(const struct filter *filter)
{
	u32 labels = filter->children ? LABEL_BIT(LABEL_PARENT) : 0;

	for_each_label(label)
		labels |= filter->labels[label] ? LABEL_BIT(label) : 0;
	return labels;
}

struct stage *filter_create(const struct filter *filter, const struct charge_options *charge,
			    const struct origin *origin)
{
	bool by_cpu = CPU_COUNT(&filter->cpus);
	bool by_name = filter->function || filter->module || filter_labels(filter);
	struct filter_stage *self;

	if (!by_cpu && !by_name && !filter->pids.count && !filter->contexts && !filter->from_ns &&
	    !filter->to_ns)
		return NULL;

	self = xcalloc(1, sizeof(*self));
	self->stage = (struct stage){ .sink.put = filter_put,
				      .finish = filter_finish,
				      .destroy = filter_destroy };
	self->filter = filter;
	self->charge = charge;
	self->by_cpu = by_cpu;
	self->by_name = by_name;
	self->start_ns = origin->start_ns;
	return &self->stage;
}
