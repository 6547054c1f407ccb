// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A trace as a source: a sample for each activation, weighted by its own instructions, and on
 * request nested slices, on a timeline that counts instructions.
 */
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "coresight/decoder.h"

struct trace_source {
	struct source source;
	struct trace *trace;
	bool slices;
	/* During a read: */
	struct sink *sink;
	const struct stream *stream;
	u64 start;		/* the stream's instruction n begins at the time @start + n */
	struct table innermost; /* by thread: the activation of its deepest open slice */
	VECTOR(struct activation *) opening;
	struct frame frames[STACK_MAX_DEPTH];
};

static int put_slice(struct trace_source *self, const struct thread *thread, u64 instruction,
		     enum slice_edge edge, const char *name)
{
	struct event event = { EVENT_SLICE, self->stream->cpu, self->start + instruction,
			       thread->task, .slice = { edge, name } };

	return sink_put(self->sink, &event);
}

/* Ends and begins slices until those of @to and its callers are the open ones. */
static int move(struct trace_source *self, const struct thread *thread, struct activation *to,
		u64 instruction)
{
	struct activation **innermost = table_intern(&self->innermost, &thread->task->tid,
						     sizeof(thread->task->tid), sizeof(to), NULL);
	struct activation *from = *innermost;

	*innermost = to;
	while (from != to) {
		if (!from || (to && to->level > from->level)) {
			*vector_add(&self->opening) = to;
			to = activation_above(to);
			continue;
		}
		if (put_slice(self, thread, instruction, SLICE_END, from->function->clone->name))
			return -1;
		from = activation_above(from);
	}
	while (self->opening.count) {
		to = self->opening.items[--self->opening.count];
		if (put_slice(self, thread, instruction, SLICE_BEGIN, to->function->clone->name))
			return -1;
	}
	return 0;
}

static int put_slices(struct trace_source *self)
{
	const struct history *history = self->stream->history;
	const struct thread *thread = NULL;

	table_clear(&self->innermost);
	for (size_t number = 1; number <= history->segments.count; number++) {
		const struct segment *segment = &history->segments.items[number - 1];
		u64 first = segment->first_instruction;

		if (!segment->activation) {
			char *name __free = xasprintf(
				"[%s]", gap_reason_names[history->gaps.items[segment->gap].reason]);

			if (thread &&
			    put_slice(self, thread, first, SLICE_INSTANT, text_intern(name)))
				return -1;
			continue;
		}
		thread = segment->activation->thread;
		if (move(self, thread, segment->activation, first))
			return -1;
		if (number == thread->last_segment &&
		    move(self, thread, NULL, history_segment_end(history, number) + 1))
			return -1;
	}
	return 0;
}

static u32 fill_frames(struct frame *frames, struct activation *activation)
{
	u64 address = 0;
	u32 depth = 0;

	while (activation && depth < STACK_MAX_DEPTH - 2) {
		frames[depth++] = (struct frame){ address, activation->function };
		while (activation->link == LINK_SWITCH)
			activation = activation_parent(activation);
		if (activation->link == LINK_EXCEPTION && activation->parent)
			frames[depth++] =
				(struct frame){ .symbol = symbol_for_marker(MARKER_EXCEPTION) };
		address = activation->return_address;
		activation = activation_parent(activation);
	}
	if (activation)
		frames[depth++] =
			(struct frame){ .symbol = symbol_for_marker(MARKER_TRUNCATED ":depth]") };
	return depth;
}

static int put_samples(struct trace_source *self)
{
	const struct history *history = self->stream->history;

	vector_for_each(item, &history->activations) {
		const struct activation *activation = *item;
		struct stack stack = { .id = event_new_id(), .frames = self->frames };
		struct event event = {
			.type = EVENT_SAMPLE,
			.cpu = self->stream->cpu,
			.task = activation->thread->task,
			.sample = { .stack = &stack,
				    .weight = activation->instructions,
				    .context = activation->user ? CONTEXT_USER : CONTEXT_TASK },
		};

		if (!activation->instructions)
			continue;
		if (activation->first_segment)
			event.time_ns =
				self->start + history->segments.items[activation->first_segment - 1]
						      .first_instruction;
		stack.depth = fill_frames(self->frames, activation_find(*item));
		if (sink_put(self->sink, &event))
			return -1;
	}
	return 0;
}

static int check_decoded(const struct trace *trace)
{
	vector_for_each(stream, &trace->streams)
		if (stream->history->activations.count)
			return 0;
	return fail("no instruction in %s could be decoded; 'fpstat trace summary' tells why",
		    trace->name);
}

static int trace_source_read(struct source *source, struct sink *sink)
{
	struct trace_source *self = container_of(source, struct trace_source, source);

	if (trace_decode(self->trace, NULL, self->slices, NULL))
		return -1;
	trace_notice_missing(self->trace);
	if (check_decoded(self->trace))
		return -1;
	self->sink = sink;
	vector_for_each(stream, &self->trace->streams) {
		const struct history_totals *totals = &stream->history->totals;
		struct event loss = { EVENT_LOSS, stream->cpu, .loss.events = totals->gaps };

		self->stream = stream;
		if ((self->slices && put_slices(self)) || put_samples(self) ||
		    (totals->gaps && sink_put(sink, &loss)))
			return -1;
		/* Streams follow each other, so that the slices of a task that moved still nest. */
		self->start += totals->numbered_instructions;
	}
	trace_drop_histories(self->trace);
	return 0;
}

static void trace_source_destroy(struct source *source)
{
	struct trace_source *self = container_of(source, struct trace_source, source);

	trace_destroy(self->trace);
	table_clear(&self->innermost);
	free(self->opening.items);
	free(self);
}

/* The decoder goes back and forth in the file. */
static int check_seekable(const struct reader *reader, const char *path)
{
	struct stat status;

	if (!gzdirect(reader->file))
		return fail(
			"%s is a gzipped perf.data; unpack it with gunzip, and if it holds samples, convert them with 'perf script -i FILE | fpstat report -'",
			reader->name);
	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return fail(
			"%s is a perf.data, which cannot be read from a pipe; name the file if it holds a trace, or convert its samples with 'perf script -i FILE | fpstat report -'",
			reader->name);
	return 0;
}

static struct source *trace_source_open(struct reader *reader, const char *path,
					const struct file_options *options)
{
	struct reader *owned __scoped(reader_destroy) = reader;
	struct trace_source *self;
	struct trace *trace;

	if (owned && check_seekable(owned, path))
		return NULL;
	trace = trace_open(path, options);
	if (!trace)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->source = (struct source){
		.origin.unit = UNIT_INSTRUCTIONS,
		.read = trace_source_read,
		.destroy = trace_source_destroy,
	};
	self->trace = trace;
	self->slices = options->slices;
	return &self->source;
}

const struct format trace_format = { .matches = perf_data_matches, .open = trace_source_open };
