// SPDX-License-Identifier: GPL-2.0-or-later
/* What each kind of event becomes in Perfetto. */
#include "export/perfetto/writer.h"

#define CPU_MODE_UNKNOWN 0
#define CPU_MODE_KERNEL 1
#define CPU_MODE_USER 2

struct timeline {
	struct exporter exporter;
	struct writer writer;
	u64 weights[MAX_CPUS]; /* so far */
	u64 callstack;	       /* of the sample whose copies are being written */
};

static struct timeline *timeline_of(struct exporter *exporter)
{
	return container_of(exporter, struct timeline, exporter);
}

static u32 cpu_of(const struct event *event)
{
	return event->cpu == CPU_UNKNOWN ? 0 : event->cpu;
}

static u32 cpu_mode_of(enum context context)
{
	if (context == CONTEXT_UNEXPLAINED || context == CONTEXT_GUEST ||
	    context == CONTEXT_UNKNOWN)
		return CPU_MODE_UNKNOWN;
	return context == CONTEXT_USER ? CPU_MODE_USER : CPU_MODE_KERNEL;
}

static void write_copy(struct exporter *exporter, const struct event *event)
{
	Perfetto__PerfSample sample = PERFETTO__PERF_SAMPLE__INIT;
	struct timeline *self = timeline_of(exporter);
	const struct task *task = event->task;

	sample.has_pid = sample.has_tid = sample.has_callstack_iid = true;
	sample.has_cpu_mode = sample.has_timebase_count = true;
	sample.cpu = cpu_of(event);
	sample.tid = export_tid(task);
	sample.pid = task->pid < 0 ? sample.tid : (u32)task->pid;
	sample.callstack_iid = self->callstack;
	sample.cpu_mode = cpu_mode_of(event->sample.context);
	sample.timebase_count = self->weights[sample.cpu] += event->sample.weight;
	writer_sample(&self->writer, event->time_ns, &sample);
}

static void timeline_sample(struct exporter *exporter, const struct event *event)
{
	struct stack stack = export_frames(exporter, &event->sample);
	struct timeline *self = timeline_of(exporter);

	if (event->task->tid > 0)
		writer_task_track(&self->writer, event->task);
	self->callstack = writer_callstack(&self->writer, &stack);
	export_copies(exporter, event, write_copy);
}

static char *stack_text(const struct charge_options *charge, const struct stack *stack)
{
	VECTOR(char) text = {};

	for (u32 i = 0; i < stack->depth; i++) {
		const char *name = charge_function(charge, stack->frames[i].symbol)->name;

		while (*name)
			*vector_add(&text) = *name++;
		*vector_add(&text) = i + 1 < stack->depth ? '\n' : '\0';
	}
	return text.items;
}

/*
 * A slice that ends with @event. Without a @name it is called after the innermost frame. Slices
 * that overlap would be dropped, so it begins no sooner than the last one ended.
 */
static void write_span(struct timeline *self, struct track *track, const struct event *event,
		       u64 length_ns, const char *name)
{
	const struct charge_options *charge = &self->exporter.options.charge;
	struct frame markers[2];
	struct stack stack = charge_frames(charge, &event->sample, markers);
	char *details __free = stack_text(charge, &stack);
	u64 begin_ns = max(event->time_ns - min(event->time_ns, length_ns), track->busy_until_ns);
	struct slice slice = {
		.edge = SLICE_BEGIN,
		.name = name ?: charge_function(charge, stack.frames->symbol)->name,
	};

	track->busy_until_ns = max(begin_ns, event->time_ns);
	writer_slice(&self->writer, track, begin_ns, &slice, details);
	slice.edge = SLICE_END;
	writer_slice(&self->writer, track, track->busy_until_ns, &slice, NULL);
}

/* NULL if nothing held the tick up. */
static const char *delay_track(const struct sample *sample)
{
	if (sample->context == CONTEXT_HARDIRQ)
		return "hard interrupts";
	if (sample->context == CONTEXT_UNEXPLAINED)
		return "unexplained";
	return sample->flags & SAMPLE_MASKED ? "interrupts off" : NULL;
}

static void write_delay(struct timeline *self, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const char *track = delay_track(sample);
	char *name __free = NULL;

	if (!track || sample->late_ns < self->exporter.options.min_masked_ns)
		return;
	name = xasprintf("CPU %u %s", cpu_of(event), track);
	write_span(self, writer_track(&self->writer, NULL, name), event, sample->late_ns, NULL);
}

static void write_wait(struct timeline *self, const struct event *event)
{
	struct track *task = writer_task_track(&self->writer, event->task);

	write_span(self, writer_track(&self->writer, task, "waits"), event, event->sample.weight,
		   context_names[event->sample.context]);
}

static void write_instant(struct timeline *self, const char *track, u64 time_ns, const char *name)
{
	writer_slice(&self->writer, writer_track(&self->writer, NULL, track), time_ns,
		     &(struct slice){ .edge = SLICE_INSTANT, .name = name }, NULL);
}

static void write_loss(struct timeline *self, const struct event *event)
{
	char *text __free = export_describe_loss(&self->exporter, &event->loss);
	Perfetto__PerfSample sample = PERFETTO__PERF_SAMPLE__INIT;

	if (!text)
		return;
	sample.cpu = cpu_of(event);
	sample.has_kernel_records_lost = true;
	sample.kernel_records_lost = lost_ticks(&event->loss) + event->loss.events;
	writer_sample(&self->writer, event->time_ns, &sample);
	write_instant(self, "Losses", event->time_ns, text);
}

static void timeline_event(struct exporter *exporter, const struct event *event)
{
	struct timeline *self = timeline_of(exporter);

	if (event->type == EVENT_SAMPLE)
		write_delay(self, event);
	else if (event->type == EVENT_WAIT)
		write_wait(self, event);
	else if (event->type == EVENT_LOSS)
		write_loss(self, event);
	else if (event->type == EVENT_MARK)
		write_instant(self, "Triggers", event->time_ns, event->mark);
	else if (event->type == EVENT_SLICE)
		writer_slice(&self->writer, writer_task_track(&self->writer, event->task),
			     event->time_ns, &event->slice, NULL);
}

static int timeline_begin(struct exporter *exporter)
{
	writer_init(&timeline_of(exporter)->writer, exporter->out, &exporter->options.charge,
		    unit_names[exporter->unit].counter);
	return 0;
}

static void timeline_release(struct exporter *exporter)
{
	writer_deinit(&timeline_of(exporter)->writer);
}

const struct export_format perfetto_export = {
	.name = "perfetto",
	.size = sizeof(struct timeline),
	.binary = true,
	.begin = timeline_begin,
	.sample = timeline_sample,
	.timeline = timeline_event,
	.release = timeline_release,
};
