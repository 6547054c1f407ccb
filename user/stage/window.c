// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/window.h"

struct window {
	struct stage stage;
	struct period period;
	const struct value *host;
	bool *has_any;
};

static int window_put(struct sink *sink, struct event *event)
{
	struct window *self = container_of(sink, struct window, stage.sink);
	struct event labelled;
	struct task task;

	/* What was lost of no particular CPU may have been at any time. */
	if (event->type == EVENT_SYNC || (event->type == EVENT_LOSS && event->cpu == CPU_UNKNOWN))
		return sink_put(self->stage.next, event);
	if (!period_holds(self->period, event->time_ns))
		return 0;
	if (self->has_any)
		*self->has_any = true;
	if (!self->host || (event->type != EVENT_SAMPLE && event->type != EVENT_WAIT &&
			    event->type != EVENT_DELAY))
		return sink_put(self->stage.next, event);

	task = task_relabel(event->task, LABEL_HOST, self->host);
	labelled = *event;
	labelled.task = &task;
	return sink_put(self->stage.next, &labelled);
}

static void window_destroy(struct stage *stage)
{
	struct window *self = container_of(stage, struct window, stage);

	value_put(self->host);
	free(self);
}

struct stage *window_create(struct period period, const char *host, bool *has_any)
{
	struct window *self = xcalloc(1, sizeof(*self));

	self->stage = (struct stage){ .sink.put = window_put, .destroy = window_destroy };
	self->period = period;
	self->host = host ? value_get_text(host) : NULL;
	self->has_any = has_any;
	return &self->stage;
}
