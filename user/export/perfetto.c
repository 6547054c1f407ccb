// SPDX-License-Identifier: GPL-2.0-or-later
/* Perfetto's timeline. Names, stacks and tracks are written once, just before their first use. */
#include "base/text.h"
#include "event/delay.h"
#include "export/export.h"
#include "perfetto.pb-c.h"

#define CPU_MODE_UNKNOWN 0
#define CPU_MODE_KERNEL 1
#define CPU_MODE_USER 2

/* Without these flags Perfetto drops every sample, and reports no error. */
#define SEQUENCE_STARTS 1
#define SEQUENCE_CONTINUES 2

#define MESSAGE(Type, type, ...) \
	(&(Perfetto__##Type){ .base.descriptor = &perfetto__##type##__descriptor, __VA_ARGS__ })
#define PACKET(...) MESSAGE(Packet, packet, __VA_ARGS__)
#define INTERNED(...) PACKET(.interned_data = MESSAGE(InternedData, interned_data, __VA_ARGS__))
#define TRACK(...) PACKET(.track_descriptor = MESSAGE(Track, track, __VA_ARGS__))
#define BYTES(id, bytes, size) \
	MESSAGE(InternedString, interned_string, .iid = id, .str = { size, (u8 *)(bytes) })
#define STRING(id, text) BYTES(id, text, strlen(text))

struct track {
	u64 uuid;
	u64 busy_until_ns; /* where its last span ended */
	const char *name;
	s32 pid;
};

struct timeline {
	struct exporter exporter;
	ProtobufCBuffer buffer;
	struct table event_names, function_names, mappings, frames, callstacks, tracks;
	VECTOR(u64) frame_ids;
	u64 last_uuid;
	u64 weights[MAX_CPUS]; /* so far */
	u64 callstack;	       /* of the sample whose copies are being written */
};

static struct timeline *timeline_of(struct exporter *exporter)
{
	return container_of(exporter, struct timeline, exporter);
}

static void buffer_append(ProtobufCBuffer *buffer, size_t size, const u8 *bytes)
{
	fwrite_unlocked(bytes, 1, size,
			container_of(buffer, struct timeline, buffer)->exporter.out);
}

static void write_packet(struct timeline *self, Perfetto__Packet *packet)
{
	packet->trusted_packet_sequence_id = 1;
	packet->sequence_flags =
		packet->trace_packet_defaults ? SEQUENCE_STARTS : SEQUENCE_CONTINUES;
	perfetto__trace__pack_to_buffer(MESSAGE(Trace, trace, .packet = packet), &self->buffer);
}

/* Sets @id, and returns whether it is new. */
static bool intern(struct table *table, const void *key, size_t size, u64 *id)
{
	bool added;

	*id = export_id(table_intern(table, key, size, 0, &added));
	return added;
}

/* Perfetto puts a slash in front. */
static const char *mapping_path(const struct image *image)
{
	if (!image)
		return "unknown";
	return *image->path == '/' ? image->path + 1 : image->name;
}

/* Every frame needs a mapping, so those without an image share one. */
static u64 mapping_id(struct timeline *self, const struct image *image)
{
	const char *hex = image ? image->build_id : "";
	size_t size = 0;
	u8 build_id[64];
	u64 id;

	if (!intern(&self->mappings, &image, sizeof(image), &id))
		return id;
	while (size < min(sizeof(build_id), strlen(hex) / 2) &&
	       sscanf(hex + 2 * size, "%2hhx", &build_id[size]) == 1)
		size++;
	write_packet(self, INTERNED(.build_ids = BYTES(id, build_id, size),
				    .mapping_paths = STRING(id, mapping_path(image)),
				    .mappings = MESSAGE(Mapping, mapping, .iid = id, .build_id = id,
							.path_string_ids = id)));
	return id;
}

static u64 function_name_id(struct timeline *self, const char *name)
{
	u64 id;

	if (intern(&self->function_names, &name, sizeof(name), &id))
		write_packet(self, INTERNED(.function_names = STRING(id, name)));
	return id;
}

static u64 frame_id(struct timeline *self, const struct frame *frame)
{
	const struct symbol *symbol = frame->symbol;
	u64 key[] = { frame->address, symbol->id }, id;

	if (intern(&self->frames, key, sizeof(key), &id)) {
		Perfetto__Frame *message =
			MESSAGE(Frame, frame, .iid = id, .rel_pc = frame->address);

		message->mapping_id = mapping_id(self, symbol->image);
		message->function_name_id = function_name_id(
			self, charge_function(&self->exporter.options.charge, symbol)->name);
		write_packet(self, INTERNED(.frames = message));
	}
	return id;
}

static u64 callstack_id(struct timeline *self, const struct stack *stack)
{
	u64 *ids, id;

	vector_reserve(&self->frame_ids, stack->depth);
	ids = self->frame_ids.items;
	for (u32 i = 0; i < stack->depth; i++)
		ids[i] = frame_id(self, &stack->frames[stack->depth - 1 - i]);
	if (intern(&self->callstacks, ids, stack->depth * sizeof(*ids), &id))
		write_packet(self, INTERNED(.callstacks = MESSAGE(Callstack, callstack, .iid = id,
								  .n_frame_ids = stack->depth,
								  .frame_ids = ids)));
	return id;
}

static void write_sample(struct timeline *self, u64 time_ns, Perfetto__PerfSample *sample)
{
	write_packet(self,
		     PACKET(.has_timestamp = true, .timestamp = time_ns, .perf_sample = sample));
}

/* @name is clean, and @parent may be NULL. */
static struct track *named_track(struct timeline *self, const struct track *parent,
				 const char *name)
{
	u64 key[] = { parent ? parent->uuid : 0, (uintptr_t)text_intern(name) };
	struct track *track = table_intern(&self->tracks, key, sizeof(key), sizeof(*track), NULL);

	if (!track->uuid) {
		track->uuid = ++self->last_uuid;
		write_packet(self, TRACK(.uuid = track->uuid, .name = (char *)name,
					 .has_parent_uuid = !!parent, .parent_uuid = key[0]));
	}
	return track;
}

static void describe_thread(struct timeline *self, const struct track *track, s32 tid)
{
	char *name = (char *)track->name;

	if (track->pid == tid)
		write_packet(self, TRACK(.uuid = track->uuid + 1,
					 .process = MESSAGE(Process, process, .pid = tid,
							    .process_name = name)));
	write_packet(self, TRACK(.uuid = track->uuid,
				 .thread = MESSAGE(Thread, thread, .pid = track->pid, .tid = tid,
						   .thread_name = name)));
}

/* Also tells Perfetto the task's name. */
static struct track *task_track(struct timeline *self, const struct task *task)
{
	const char *name = text_intern(task->name);
	struct track *track;

	/* Perfetto has one thread 0, where the kernel has one for each CPU. */
	if (task->tid <= 0)
		return named_track(self, NULL, *name ? name : "[unknown]");

	track = table_intern(&self->tracks, &task->tid, sizeof(task->tid), sizeof(*track), NULL);
	if (!track->uuid || (task->pid > 0 && task->pid != track->pid && track->pid != task->tid)) {
		/* The tid is new or reused. The uuid after a thread's is for its process. */
		*track = (struct track){ .uuid = self->last_uuid + 1,
					 .pid = task->pid > 0 ? task->pid : task->tid };
		self->last_uuid += 2;
	}
	if (track->name != name) {
		track->name = name;
		describe_thread(self, track, task->tid);
	}
	return track;
}

/* @stack is text for the slice's details, or NULL. */
static void write_slice(struct timeline *self, const struct track *track, u64 time_ns,
			const struct slice *slice, const char *stack)
{
	static const u32 types[] = { [SLICE_BEGIN] = 1, [SLICE_END] = 2, [SLICE_INSTANT] = 3 };
	Perfetto__Annotation *details =
		MESSAGE(Annotation, annotation, .name = "stack", .string_value = (char *)stack);
	Perfetto__TrackEvent *event =
		MESSAGE(TrackEvent, track_event, .type = types[slice->edge],
			.track_uuid = track->uuid, .has_flow_ids = !!slice->flow,
			.flow_ids = slice->flow, .debug_annotations = stack ? details : NULL);

	event->has_name_iid = slice->edge != SLICE_END;
	if (event->has_name_iid &&
	    intern(&self->event_names, slice->name, strlen(slice->name), &event->name_iid))
		write_packet(self, INTERNED(.event_names = STRING(event->name_iid, slice->name)));
	write_packet(self,
		     PACKET(.has_timestamp = true, .timestamp = time_ns, .track_event = event));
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
	write_sample(self, event->time_ns, &sample);
}

static void timeline_sample(struct exporter *exporter, const struct event *event)
{
	struct stack stack = export_frames(exporter, &event->sample);
	struct timeline *self = timeline_of(exporter);

	if (event->task->tid > 0)
		task_track(self, event->task);
	self->callstack = callstack_id(self, &stack);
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

/* Slices that overlap would be dropped, so one begins no sooner than the last one ended. */
static u64 begin_span(struct track *track, u64 end_ns, u64 length_ns)
{
	u64 begin_ns = max(end_ns - min(end_ns, length_ns), track->busy_until_ns);

	track->busy_until_ns = max(begin_ns, end_ns);
	return begin_ns;
}

/* A slice that ends with @event. Without a @name it is called after the innermost frame. */
static void write_span(struct timeline *self, struct track *track, const struct event *event,
		       u64 length_ns, const char *name)
{
	const struct charge_options *charge = &self->exporter.options.charge;
	struct frame markers[2];
	struct stack stack = charge_frames(charge, &event->sample, markers);
	char *details __free = stack_text(charge, &stack);
	u64 begin_ns = begin_span(track, event->time_ns, length_ns);
	struct slice slice = {
		.edge = SLICE_BEGIN,
		.name = name ?: charge_function(charge, stack.frames->symbol)->name,
	};

	write_slice(self, track, begin_ns, &slice, details);
	slice.edge = SLICE_END;
	write_slice(self, track, track->busy_until_ns, &slice, NULL);
}

/* NULL if nothing held the tick up. */
static const char *late_tick_track(const struct sample *sample)
{
	if (sample->context == CONTEXT_HARDIRQ)
		return "hard interrupts";
	if (sample->context == CONTEXT_UNEXPLAINED)
		return "unexplained";
	return sample->flags & SAMPLE_MASKED ? "interrupts off" : NULL;
}

static void write_late_tick(struct timeline *self, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const char *track = late_tick_track(sample);
	char *name __free = NULL;

	if (!track || sample->late_ns < self->exporter.options.min_masked_ns)
		return;
	name = xasprintf("CPU %u %s", cpu_of(event), track);
	write_span(self, named_track(self, NULL, name), event, sample->late_ns, NULL);
}

static void write_wait(struct timeline *self, const struct event *event)
{
	struct track *task = task_track(self, event->task);

	write_span(self, named_track(self, task, "waits"), event, event->sample.weight,
		   context_names[event->sample.context]);
}

/* "masked: wl_stall", "other-task: gzip" */
static char *part_name(const struct delay_part *part)
{
	const struct task *task = &part->chain->task;
	const struct function *function = actor_function(part->chain);
	bool is_by_task = part->cause == CAUSE_OTHER_TASK || part->cause == CAUSE_LOCK;
	const char *culprit = is_by_task || !function ? task->name : function->name;

	return text_clean(
		xasprintf("%s%s%s", cause_names[part->cause], *culprit ? ": " : "", culprit));
}

static void write_part(struct timeline *self, const struct track *track, u64 begin_ns, u64 end_ns,
		       const struct delay_part *part)
{
	char *details __free = stack_text(&self->exporter.options.charge, &part->chain->stack);
	char *name __free = part_name(part);

	write_slice(self, track, begin_ns, &(struct slice){ .edge = SLICE_BEGIN, .name = name },
		    details);
	write_slice(self, track, end_ns, &(struct slice){ .edge = SLICE_END }, NULL);
}

static int by_offset(const void *a, const void *b)
{
	return compare(((const struct delay_part *)a)->offset_ns,
		       ((const struct delay_part *)b)->offset_ns);
}

/* A part may have come in several stretches, so they lie end to end, as each first came. */
static void write_parts(struct timeline *self, const struct track *track, u64 begin_ns, u64 end_ns,
			const struct delay *delay)
{
	struct delay_part *parts __free =
		xduplicate(delay->parts, delay->nr_parts * sizeof(*parts));

	qsort(parts, delay->nr_parts, sizeof(*parts), by_offset);
	for (u32 i = 0; i < delay->nr_parts; i++) {
		u64 length_ns = min(parts[i].ns, end_ns - begin_ns);

		write_part(self, track, begin_ns, begin_ns + length_ns, &parts[i]);
		begin_ns += length_ns;
	}
}

static void write_delay(struct timeline *self, const struct event *event)
{
	const struct delay *delay = event->delay;
	char *name __free = NULL, *details __free = NULL;
	struct track *track;
	u64 begin_ns;

	if (delay->flags & (DELAY_VOID | DELAY_NOT_LATE))
		return;
	track = named_track(self, task_track(self, event->task), "delays");
	name = xasprintf("late: %s", start_names[delay->start]);
	details = stack_text(&self->exporter.options.charge, event->sample.stack);
	begin_ns = begin_span(track, event->time_ns, event->sample.weight);
	write_slice(self, track, begin_ns, &(struct slice){ .edge = SLICE_BEGIN, .name = name },
		    details);
	write_parts(self, track, begin_ns, track->busy_until_ns, delay);
	write_slice(self, track, track->busy_until_ns, &(struct slice){ .edge = SLICE_END }, NULL);
}

static void write_instant(struct timeline *self, const char *track, u64 time_ns, const char *name)
{
	write_slice(self, named_track(self, NULL, track), time_ns,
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
	write_sample(self, event->time_ns, &sample);
	write_instant(self, "Losses", event->time_ns, text);
}

static void timeline_event(struct exporter *exporter, const struct event *event)
{
	struct timeline *self = timeline_of(exporter);

	if (event->type == EVENT_SAMPLE)
		write_late_tick(self, event);
	else if (event->type == EVENT_WAIT)
		write_wait(self, event);
	else if (event->type == EVENT_DELAY)
		write_delay(self, event);
	else if (event->type == EVENT_LOSS)
		write_loss(self, event);
	else if (event->type == EVENT_MARK)
		write_instant(self, "Triggers", event->time_ns, event->mark);
	else if (event->type == EVENT_SLICE)
		write_slice(self, task_track(self, event->task), event->time_ns, &event->slice,
			    NULL);
}

static int timeline_begin(struct exporter *exporter)
{
	Perfetto__Timebase *timebase =
		MESSAGE(Timebase, timebase, .name = (char *)unit_names[exporter->unit].counter);
	Perfetto__PerfSampleDefaults *sampling =
		MESSAGE(PerfSampleDefaults, perf_sample_defaults, .timebase = timebase);
	Perfetto__Defaults *defaults =
		MESSAGE(Defaults, defaults, .perf_sample_defaults = sampling);

	timeline_of(exporter)->buffer.append = buffer_append;
	write_packet(timeline_of(exporter), PACKET(.trace_packet_defaults = defaults));
	return 0;
}

static void timeline_release(struct exporter *exporter)
{
	struct timeline *self = timeline_of(exporter);

	table_clear(&self->event_names);
	table_clear(&self->function_names);
	table_clear(&self->mappings);
	table_clear(&self->frames);
	table_clear(&self->callstacks);
	table_clear(&self->tracks);
	free(self->frame_ids.items);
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
