// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/slices.h"

#include "base/text.h"

struct timeline {
	const struct history *history;
	struct sink *sink;
	struct event event;
	u64 start;
	struct table innermost; /* by thread: the activation of its deepest open slice */
	VECTOR(struct activation *) opening;
};

static int put(struct timeline *timeline, const struct thread *thread, u64 instruction,
	       enum slice_edge edge, const char *name)
{
	struct event event = timeline->event;

	event.time_ns = timeline->start + instruction;
	event.task = thread->task;
	event.slice = (struct slice){ .edge = edge, .name = name };
	return sink_put(timeline->sink, &event);
}

/* Ends and begins slices until those of @to and its callers are the open ones. */
static int move(struct timeline *timeline, const struct thread *thread, struct activation *to,
		u64 instruction)
{
	struct activation **innermost = table_intern(&timeline->innermost, &thread->task->tid,
						     sizeof(thread->task->tid), sizeof(to), NULL);
	struct activation *from = *innermost;

	*innermost = to;
	while (from != to) {
		if (!from || (to && to->level > from->level)) {
			*vector_add(&timeline->opening) = to;
			to = activation_above(to);
			continue;
		}
		if (put(timeline, thread, instruction, SLICE_END, from->function->clone->name))
			return -1;
		from = activation_above(from);
	}
	while (timeline->opening.count) {
		to = timeline->opening.items[--timeline->opening.count];
		if (put(timeline, thread, instruction, SLICE_BEGIN, to->function->clone->name))
			return -1;
	}
	return 0;
}

static int put_segments(struct timeline *timeline)
{
	const struct history *history = timeline->history;
	const struct thread *thread = NULL;

	for (size_t number = 1; number <= history->segments.count; number++) {
		const struct segment *segment = &history->segments.items[number - 1];
		u64 first = segment->first_instruction;

		if (!segment->activation) {
			char *name __free = xasprintf(
				"[%s]", gap_reason_names[history->gaps.items[segment->gap].reason]);

			if (thread &&
			    put(timeline, thread, first, SLICE_INSTANT, text_intern(name)))
				return -1;
			continue;
		}
		thread = segment->activation->thread;
		if (move(timeline, thread, segment->activation, first))
			return -1;
		if (number == thread->last_segment &&
		    move(timeline, thread, NULL, history_segment_end(history, number) + 1))
			return -1;
	}
	return 0;
}

int slices_deliver(const struct history *history, u16 cpu, u64 start, struct sink *sink)
{
	struct timeline timeline = {
		.history = history,
		.sink = sink,
		.event = { .type = EVENT_SLICE, .cpu = cpu },
		.start = start,
	};
	int status = put_segments(&timeline);

	table_clear(&timeline.innermost);
	free(timeline.opening.items);
	return status;
}
