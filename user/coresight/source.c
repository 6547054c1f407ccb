// SPDX-License-Identifier: GPL-2.0-or-later
/* A trace as a source: a sample for each activation, weighted by its own instructions. */
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"
#include "coresight/decoder.h"
#include "coresight/slices.h"

struct trace_source {
	struct source source;
	struct trace *trace;
	bool slices;
	struct frame frames[STACK_MAX_DEPTH];
};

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

static int deliver_samples(struct trace_source *self, const struct history *history, u16 cpu,
			   u64 start, struct sink *sink)
{
	vector_for_each(item, &history->activations) {
		const struct activation *activation = *item;
		struct stack stack = { .id = event_new_id(), .frames = self->frames };
		struct event event = {
			.type = EVENT_SAMPLE,
			.cpu = cpu,
			.task = activation->thread->task,
			.sample = { .stack = &stack,
				    .weight = activation->instructions,
				    .context = activation->user ? CONTEXT_USER : CONTEXT_TASK },
		};

		if (!activation->instructions)
			continue;
		if (activation->first_segment)
			event.time_ns =
				start + history->segments.items[activation->first_segment - 1]
						.first_instruction;
		stack.depth = fill_frames(self->frames, activation_find(*item));
		if (sink_put(sink, &event))
			return -1;
	}
	return 0;
}

static int trace_source_read(struct source *source, struct sink *sink)
{
	struct trace_source *self = container_of(source, struct trace_source, source);
	struct histories *histories __scoped(histories_destroy) =
		histories_create(self->trace, NULL, self->slices);
	u64 start = 0;

	if (trace_decode(self->trace, histories))
		return -1;
	trace_notice_missing(self->trace);
	if (trace_check_decoded(self->trace, histories))
		return -1;
	for (size_t i = 0; i < histories->count; i++) {
		const struct history *history = histories->of[i];
		u16 cpu = self->trace->streams.items[i].cpu;
		struct event loss = { EVENT_LOSS, cpu, .loss.events = history->totals.gaps };

		if ((self->slices && slices_deliver(history, cpu, start, sink)) ||
		    deliver_samples(self, history, cpu, start, sink) ||
		    (history->totals.gaps && sink_put(sink, &loss)))
			return -1;
		/* Streams follow each other, so that the slices of a task that moved still nest. */
		start += history->totals.numbered_instructions;
	}
	return 0;
}

static void trace_source_destroy(struct source *source)
{
	struct trace_source *self = container_of(source, struct trace_source, source);

	trace_destroy(self->trace);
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
