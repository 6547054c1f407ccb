// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

enum verdict {
	UNTRIED,
	MATCHES,
	DIFFERS
};

struct filter_stage {
	struct stage stage;
	const struct filter *filter;
	bool by_cpu;
	u64 start_ns;
	VECTOR(u8) verdicts; /* by symbol id */
};

/* Names like "[ET_NET 0]" also match as they stand. */
static bool name_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

/* "ksoftirqd" stands for each "ksoftirqd/N", as it does in the views. */
static bool task_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, FNM_LEADING_DIR);
}

static bool symbol_matches(struct filter_stage *self, const struct symbol *symbol)
{
	const char *pattern = self->filter->function;
	u8 *verdict;

	vector_reserve(&self->verdicts, symbol->id + 1);
	verdict = &self->verdicts.items[symbol->id];
	if (*verdict == UNTRIED) {
		bool matches = name_matches(pattern, symbol->name) ||
			       name_matches(pattern, symbol->function->name);

		*verdict = matches ? MATCHES : DIFFERS;
	}
	return *verdict == MATCHES;
}

static bool stack_matches(struct filter_stage *self, const struct stack *stack)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (symbol_matches(self, stack->frames[i].symbol))
			return true;
	return false;
}

static bool pid_matches(const struct filter *filter, const struct task *task)
{
	for (size_t i = 0; i < filter->pids.count; i++)
		if (task->pid == filter->pids.items[i] || task->tid == filter->pids.items[i])
			return true;
	return !filter->pids.count;
}

static bool sample_passes(struct filter_stage *self, const struct event *event)
{
	const struct filter *filter = self->filter;
	const struct sample *sample = &event->sample;

	if (filter->contexts && !(filter->contexts & 1U << sample->context))
		return false;
	if (filter->task && !task_matches(filter->task, event->task->name))
		return false;
	if (filter->client && !(sample->client && name_matches(filter->client, sample->client)))
		return false;
	return pid_matches(filter, event->task) &&
	       (!filter->function || stack_matches(self, sample->stack));
}

static bool time_and_cpu_pass(const struct filter_stage *self, const struct event *event)
{
	const struct filter *filter = self->filter;
	u64 since_ns = event->time_ns - min(event->time_ns, self->start_ns);

	if (self->by_cpu && !(event->cpu < CPU_SETSIZE && CPU_ISSET(event->cpu, &filter->cpus)))
		return false;
	return since_ns >= filter->from_ns && (!filter->to_ns || since_ns < filter->to_ns);
}

static int filter_put(struct sink *sink, struct event *event)
{
	struct filter_stage *self = container_of(sink, struct filter_stage, stage.sink);

	if (!self->start_ns)
		self->start_ns = event->time_ns;

	switch (event->type) {
	case EVENT_SAMPLE:
	case EVENT_WAIT:
		if (!time_and_cpu_pass(self, event) || !sample_passes(self, event))
			return 0;
		break;
	case EVENT_LOSS:
		/* What was lost of no particular CPU may have been anywhere. */
		if (event->cpu != CPU_UNKNOWN && !time_and_cpu_pass(self, event))
			return 0;
		break;
	default:
		break;
	}
	return sink_put(self->stage.next, event);
}

static void filter_destroy(struct stage *stage)
{
	struct filter_stage *self = container_of(stage, struct filter_stage, stage);

	free(self->verdicts.items);
	free(self);
}

struct stage *filter_create(const struct filter *filter, const struct origin *origin)
{
	bool by_cpu = CPU_COUNT(&filter->cpus);
	struct filter_stage *self;

	if (!by_cpu && !filter->pids.count && !filter->contexts && !filter->from_ns &&
	    !filter->to_ns && !filter->task && !filter->function && !filter->client)
		return NULL;
	self = xmalloc(sizeof(*self));
	*self = (struct filter_stage){
		.stage = { .sink.put = filter_put, .destroy = filter_destroy },
		.filter = filter,
		.by_cpu = by_cpu,
		.start_ns = origin->start_ns,
	};
	return &self->stage;
}
