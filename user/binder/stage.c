// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/stage.h"

#include "binder/tracker.h"

struct binder_stage {
	struct stage stage;
	struct binder_observer observer;
	struct binder_tracker *tracker;
	int status; /* of passing on slices */
};

static void pass_slice(struct binder_observer *observer, struct event *event)
{
	struct binder_stage *self = container_of(observer, struct binder_stage, observer);

	if (!self->status)
		self->status = sink_put(self->stage.next, event);
}

/* An interrupt works for nobody's client, whichever thread it happens to stop. */
static bool is_threads_own(const struct sample *sample)
{
	return sample->context != CONTEXT_SOFTIRQ && sample->context != CONTEXT_HARDIRQ &&
	       sample->context != CONTEXT_UNEXPLAINED;
}

static int pass_loss(struct binder_stage *self, const struct event *lost)
{
	struct event event = {
		.type = EVENT_LOSS,
		.cpu = CPU_UNKNOWN,
		.time_ns = lost->time_ns,
		.loss.events = lost->binder.args[0] ?: 1,
	};

	return sink_put(self->stage.next, &event);
}

static int pass_with_client(struct binder_stage *self, const struct event *event)
{
	const char *name = binder_tracker_client(self->tracker, event->task->tid);
	const struct value *client __scoped(value_put) = value_get_text(name ?: "");
	const struct task task = task_relabel(event->task, LABEL_CLIENT, client);
	struct event labelled = *event;

	labelled.task = &task;
	return sink_put(self->stage.next, &labelled);
}

static int binder_stage_put(struct sink *sink, struct event *event)
{
	struct binder_stage *self = container_of(sink, struct binder_stage, stage.sink);

	binder_tracker_put(self->tracker, event);
	if (self->status)
		return -1;
	if ((event->type == EVENT_SAMPLE || event->type == EVENT_WAIT) &&
	    is_threads_own(&event->sample))
		return pass_with_client(self, event);
	if (event->type == EVENT_BINDER && event->binder.kind == BINDER_LOST &&
	    pass_loss(self, event))
		return -1;
	return sink_put(self->stage.next, event);
}

static int binder_stage_finish(struct stage *stage)
{
	struct binder_stage *self = container_of(stage, struct binder_stage, stage);

	binder_tracker_finish(self->tracker);
	return self->status;
}

static void binder_stage_destroy(struct stage *stage)
{
	struct binder_stage *self = container_of(stage, struct binder_stage, stage);

	binder_tracker_destroy(self->tracker);
	free(self);
}

struct stage *binder_stage_create(bool slices)
{
	struct binder_stage *self = xmalloc(sizeof(*self));

	*self = (struct binder_stage){
		.stage = { .sink.put = binder_stage_put,
			   .finish = binder_stage_finish,
			   .destroy = binder_stage_destroy },
		.observer.slice = slices ? pass_slice : NULL,
		.tracker = binder_tracker_create(&self->observer),
	};
	return &self->stage;
}
