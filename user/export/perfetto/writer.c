// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/perfetto/writer.h"

#include "base/text.h"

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

static void buffer_append(ProtobufCBuffer *buffer, size_t size, const u8 *bytes)
{
	fwrite_unlocked(bytes, 1, size, container_of(buffer, struct writer, buffer)->out);
}

static void write_packet(struct writer *writer, Perfetto__Packet *packet)
{
	packet->trusted_packet_sequence_id = 1;
	packet->sequence_flags =
		packet->trace_packet_defaults ? SEQUENCE_STARTS : SEQUENCE_CONTINUES;
	perfetto__trace__pack_to_buffer(MESSAGE(Trace, trace, .packet = packet), &writer->buffer);
}

void writer_init(struct writer *writer, FILE *out, const struct charge_options *charge,
		 const char *counter)
{
	Perfetto__Timebase *timebase = MESSAGE(Timebase, timebase, .name = (char *)counter);
	Perfetto__PerfSampleDefaults *sampling =
		MESSAGE(PerfSampleDefaults, perf_sample_defaults, .timebase = timebase);
	Perfetto__Defaults *defaults =
		MESSAGE(Defaults, defaults, .perf_sample_defaults = sampling);

	*writer = (struct writer){ .out = out, .charge = charge, .buffer.append = buffer_append };
	write_packet(writer, PACKET(.trace_packet_defaults = defaults));
}

void writer_deinit(struct writer *writer)
{
	table_clear(&writer->event_names);
	table_clear(&writer->function_names);
	table_clear(&writer->mappings);
	table_clear(&writer->frames);
	table_clear(&writer->callstacks);
	table_clear(&writer->tracks);
	free(writer->frame_ids.items);
}

/* Sets @id, and returns whether it is new. */
static bool intern(struct table *table, const void *key, size_t size, u64 *id)
{
	bool added;

	*id = export_id(table_intern(table, key, size, 0, &added));
	return added;
}

/* Every frame needs a mapping, so those without an image share one. */
static u64 mapping_id(struct writer *writer, const struct image *image)
{
	const char *hex = image ? image->build_id : "";
	size_t size = 0;
	u8 build_id[64];
	u64 id;

	if (!intern(&writer->mappings, &image, sizeof(image), &id))
		return id;
	while (size < min(sizeof(build_id), strlen(hex) / 2) &&
	       sscanf(hex + 2 * size, "%2hhx", &build_id[size]) == 1)
		size++;
	write_packet(writer, INTERNED(.build_ids = BYTES(id, build_id, size),
				      .mapping_paths = STRING(id, image ? image->name : "unknown"),
				      .mappings = MESSAGE(Mapping, mapping, .iid = id,
							  .build_id = id, .path_string_ids = id)));
	return id;
}

static u64 function_name_id(struct writer *writer, const char *name)
{
	u64 id;

	if (intern(&writer->function_names, &name, sizeof(name), &id))
		write_packet(writer, INTERNED(.function_names = STRING(id, name)));
	return id;
}

static u64 frame_id(struct writer *writer, const struct frame *frame)
{
	const struct symbol *symbol = frame->symbol;
	u64 key[] = { frame->address, symbol->id }, id;

	if (intern(&writer->frames, key, sizeof(key), &id)) {
		Perfetto__Frame *message =
			MESSAGE(Frame, frame, .iid = id, .rel_pc = frame->address);

		message->mapping_id = mapping_id(writer, symbol->image);
		message->function_name_id =
			function_name_id(writer, charge_function(writer->charge, symbol)->name);
		write_packet(writer, INTERNED(.frames = message));
	}
	return id;
}

u64 writer_callstack(struct writer *writer, const struct stack *stack)
{
	u64 *ids, id;

	vector_reserve(&writer->frame_ids, stack->depth);
	ids = writer->frame_ids.items;
	for (u32 i = 0; i < stack->depth; i++)
		ids[i] = frame_id(writer, &stack->frames[stack->depth - 1 - i]);
	if (intern(&writer->callstacks, ids, stack->depth * sizeof(*ids), &id))
		write_packet(writer, INTERNED(.callstacks = MESSAGE(Callstack, callstack, .iid = id,
								    .n_frame_ids = stack->depth,
								    .frame_ids = ids)));
	return id;
}

void writer_sample(struct writer *writer, u64 time_ns, Perfetto__PerfSample *sample)
{
	write_packet(writer,
		     PACKET(.has_timestamp = true, .timestamp = time_ns, .perf_sample = sample));
}

struct track *writer_track(struct writer *writer, const struct track *parent, const char *name)
{
	u64 key[] = { parent ? parent->uuid : 0, (uintptr_t)text_intern(name) };
	struct track *track = table_intern(&writer->tracks, key, sizeof(key), sizeof(*track), NULL);

	if (!track->uuid) {
		track->uuid = ++writer->last_uuid;
		write_packet(writer, TRACK(.uuid = track->uuid, .name = (char *)name,
					   .has_parent_uuid = !!parent, .parent_uuid = key[0]));
	}
	return track;
}

static void describe_thread(struct writer *writer, const struct track *track, s32 tid)
{
	char *name = (char *)track->name;

	if (track->pid == tid)
		write_packet(writer, TRACK(.uuid = track->uuid + 1,
					   .process = MESSAGE(Process, process, .pid = tid,
							      .process_name = name)));
	write_packet(writer, TRACK(.uuid = track->uuid,
				   .thread = MESSAGE(Thread, thread, .pid = track->pid, .tid = tid,
						     .thread_name = name)));
}

struct track *writer_task_track(struct writer *writer, const struct task *task)
{
	const char *name = text_intern(task->name);
	struct track *track;

	/* Perfetto has one thread 0, where the kernel has one for each CPU. */
	if (task->tid <= 0)
		return writer_track(writer, NULL, *name ? name : "[unknown]");

	track = table_intern(&writer->tracks, &task->tid, sizeof(task->tid), sizeof(*track), NULL);
	if (!track->uuid || (task->pid > 0 && task->pid != track->pid && track->pid != task->tid)) {
		/* The tid is new or reused. The uuid after a thread's is for its process. */
		*track = (struct track){ .uuid = writer->last_uuid + 1,
					 .pid = task->pid > 0 ? task->pid : task->tid };
		writer->last_uuid += 2;
	}
	if (track->name != name) {
		track->name = name;
		describe_thread(writer, track, task->tid);
	}
	return track;
}

void writer_slice(struct writer *writer, const struct track *track, u64 time_ns,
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
	    intern(&writer->event_names, slice->name, strlen(slice->name), &event->name_iid))
		write_packet(writer, INTERNED(.event_names = STRING(event->name_iid, slice->name)));
	write_packet(writer,
		     PACKET(.has_timestamp = true, .timestamp = time_ns, .track_event = event));
}
