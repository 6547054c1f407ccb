// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/pipeline.h"

#include "binder/stage.h"
#include "stage/lateness.h"
#include "stage/pids.h"

struct pipeline {
	struct source source;
	struct source *head;
	VECTOR(struct stage *) stages;
};

static struct pipeline *pipeline_of(struct source *source)
{
	return container_of(source, struct pipeline, source);
}

static int pipeline_read(struct source *source, struct sink *sink)
{
	struct pipeline *self = pipeline_of(source);
	int more;

	for (size_t i = self->stages.count; i--;) {
		self->stages.items[i]->next = sink;
		sink = &self->stages.items[i]->sink;
	}
	more = self->head->read(self->head, sink);
	if (more)
		return more;
	vector_for_each(stage, &self->stages)
		if ((*stage)->finish && (*stage)->finish(*stage))
			return -1;
	return 0;
}

static void pipeline_destroy(struct source *source)
{
	struct pipeline *self = pipeline_of(source);

	vector_for_each(stage, &self->stages)
		(*stage)->destroy(*stage);
	free(self->stages.items);
	source_destroy(self->head);
	free(self);
}

struct source *pipeline_create(struct source *source)
{
	struct pipeline *self = xcalloc(1, sizeof(*self));

	self->source = (struct source){ .origin = source->origin,
					.read = pipeline_read,
					.destroy = pipeline_destroy };
	self->head = source;
	return &self->source;
}

void pipeline_add(struct source *pipeline, struct stage *stage)
{
	if (stage)
		*vector_add(&pipeline_of(pipeline)->stages) = stage;
}

u32 pipeline_added_labels(const struct origin *origin, u32 flags, bool wants_pids)
{
	if (flags & INPUT_RAW)
		return 0;
	return (origin->features & ORIGIN_BINDER ? LABEL_BIT(LABEL_CLIENT) : 0) |
	       (wants_pids ? LABEL_BIT(LABEL_PID) & ~origin->labels : 0);
}

void pipeline_interpret(struct source *pipeline, u32 flags, bool wants_pids)
{
	struct origin *origin = &pipeline->origin;
	u32 added = pipeline_added_labels(origin, flags, wants_pids);

	if (!(flags & INPUT_RAW) &&
	    (origin->features & (ORIGIN_LATENESS | ORIGIN_JUDGED)) == ORIGIN_LATENESS)
		pipeline_add(pipeline, lateness_create());
	if (added & LABEL_BIT(LABEL_CLIENT))
		pipeline_add(pipeline, binder_stage_create(flags & INPUT_SLICES));
	if (added & LABEL_BIT(LABEL_PID))
		pipeline_add(pipeline, pids_create());
	origin->labels |= added;
}
