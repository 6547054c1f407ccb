// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/decoder.h"

#include "recording/details.h"
#include "recording/frames.h"
#include "recording/values.h"

struct state {
	bool known; /* one of a later release's kind or context is read, but not delivered */
	u8 kind;
	u8 what, flags; /* with @priority, of a delay or an actor */
	s8 priority;
	u16 cpu;
	const struct task *task;
	struct sample sample;
};

struct scene {
	u32 state, node;
};

struct decoder {
	struct stack_decoder stacks;
	/* Of the chunk: */
	struct arena arena;
	struct values values;
	VECTOR(const struct task *) tasks;
	VECTOR(struct state) states;
	VECTOR(struct scene) scenes;
	u64 last_ns;
	/* Of the next delay: */
	struct delay delay;
	struct delay_draft draft;
};

struct decoder *decoder_create(void)
{
	return xcalloc(1, sizeof(struct decoder));
}

void decoder_destroy(struct decoder *self)
{
	stack_decoder_deinit(&self->stacks);
	arena_clear(&self->arena);
	values_clear(&self->values);
	free(self->tasks.items);
	free(self->states.items);
	free(self->scenes.items);
	free(self);
}

void decoder_forget_symbols(struct decoder *self)
{
	stack_decoder_forget_symbols(&self->stacks);
}

static u16 read_cpu(struct cursor *fields)
{
	u64 cpu = cursor_number(fields);

	return cpu < MAX_CPUS ? cpu : CPU_UNKNOWN;
}

static const struct task *read_task_number(const struct decoder *self, struct cursor *fields)
{
	u64 number = cursor_number(fields);

	if (number < self->tasks.count)
		return self->tasks.items[number];
	fields->overrun = true;
	return NULL;
}

static void read_task(struct decoder *self, struct cursor *fields)
{
	struct task *task = arena_alloc(&self->arena, sizeof(*task));
	u64 pid = unzigzag(cursor_number(fields));
	struct cursor name;

	task->id = event_new_id();
	task->pid = pid;
	task->tid = pid + unzigzag(cursor_number(fields));
	name = cursor_bytes(fields);
	task->name = cursor_left(&name) ? arena_strndup(&self->arena, (const char *)name.at,
							cursor_left(&name)) :
					  "";
	values_read_labels(&self->values, fields, &task->labels);
	*vector_add(&self->tasks) = task;
}

static void read_state(struct decoder *self, struct cursor *fields)
{
	u64 kind = cursor_number(fields), context, irq, distance;
	struct state state = { .kind = kind };

	state.cpu = read_cpu(fields);
	state.task = read_task_number(self, fields);
	state.sample.context = context = cursor_number(fields);
	state.sample.flags = cursor_number(fields);
	state.sample.weight = cursor_number(fields);
	state.sample.missed = cursor_number(fields);
	irq = cursor_number(fields);
	if (irq) {
		state.sample.irq = irq - 1;
		state.sample.irq_name = cursor_string(fields);
	}
	distance = cursor_optional(fields);
	state.sample.unmask_distance = distance <= MAX_UNMASK_DISTANCE ? distance : 0;
	if (kind == STATE_DELAY || kind == STATE_ACTOR) {
		state.what = min(cursor_number(fields), (u64)UINT8_MAX);
		state.flags = cursor_number(fields);
		state.priority = unzigzag(cursor_number(fields));
	}
	state.known = kind <= STATE_ACTOR && context < CONTEXT_COUNT;
	*vector_add(&self->states) = state;
}

static void read_event_record(const struct decoder *self, enum record_kind kind,
			      struct cursor *fields, struct event *event)
{
	event->time_ns = cursor_number(fields);
	event->cpu = read_cpu(fields);
	if (kind == RECORD_LOSS) {
		event->type = EVENT_LOSS;
		event->loss.full = cursor_number(fields);
		event->loss.missed = cursor_number(fields);
		event->loss.throttled = cursor_number(fields);
		event->loss.events = cursor_number(fields);
		event->loss.storm = cursor_optional(fields);
		event->loss.filtered = cursor_optional(fields);
	} else if (kind == RECORD_MARK) {
		event->type = EVENT_MARK;
		event->mark = cursor_string(fields);
	} else {
		event->type = EVENT_BINDER;
		event->task = read_task_number(self, fields);
		event->binder.kind = cursor_number(fields);
		for (size_t i = 0; i < 8; i++)
			event->binder.args[i] = cursor_number(fields);
	}
}

static int decode_record(struct decoder *self, struct cursor *records, struct sink *sink)
{
	u64 kind = cursor_number(records);
	struct cursor fields = cursor_bytes(records);
	struct event event = {};

	switch (kind) {
	case RECORD_TASK:
		read_task(self, &fields);
		break;
	case RECORD_STATE:
		read_state(self, &fields);
		break;
	case RECORD_DETAILS:
		details_read(&fields, &self->draft, &self->delay);
		break;
	case RECORD_LOSS:
	case RECORD_MARK:
	case RECORD_BINDER:
		read_event_record(self, kind, &fields, &event);
		if (!fields.overrun)
			return sink_put(sink, &event);
	}
	return fields.overrun ? DECODER_MALFORMED : 0;
}

static void forget_details(struct decoder *self)
{
	self->draft.nr_actors = 0;
	self->delay = (struct delay){};
}

/* The details that would need more are malformed. */
static void add_actor(struct decoder *self, const struct state *state, const struct stack *stack)
{
	struct actor *actor;

	if (self->draft.nr_actors == DELAY_MAX_ACTORS)
		return;
	actor = draft_add_actor(&self->draft, state->task, stack);
	actor->doing = state->what < DOING_COUNT ? state->what : DOING_UNKNOWN;
	actor->is_nearby = state->flags & 1;
	actor->priority = state->priority;
}

static int deliver_delay(struct decoder *self, const struct state *state, struct event *event,
			 struct sink *sink)
{
	int err;

	self->delay.start = state->what < START_COUNT ? state->what : START_WAKE_UP;
	self->delay.flags = state->flags;
	self->delay.priority = state->priority;
	event->type = EVENT_DELAY;
	event->delay = &self->delay;
	err = sink_put(sink, event);
	forget_details(self);
	return err;
}

static int decode_sample(struct decoder *self, const struct scene *scene, struct sections *sections,
			 struct sink *sink)
{
	const struct state *state = &self->states.items[scene->state];
	struct cursor *times = &sections->of[SECTION_TIMES];
	struct event event;
	u64 value;

	self->last_ns += unzigzag(cursor_number(times));
	value = cursor_number(times);
	event.type = state->kind == STATE_SAMPLE ? EVENT_SAMPLE : EVENT_WAIT;
	event.cpu = state->cpu;
	event.time_ns = self->last_ns;
	event.task = state->task;
	event.sample = state->sample;
	event.sample.stack = stack_decoder_stack(&self->stacks, scene->node);
	if (state->kind == STATE_SAMPLE)
		event.sample.late_ns = value;
	else
		event.sample.weight = value;
	if (times->overrun)
		return DECODER_MALFORMED;
	if (!state->known)
		return 0;
	if (state->kind == STATE_ACTOR) {
		add_actor(self, state, event.sample.stack);
		return 0;
	}
	if (state->kind == STATE_DELAY)
		return deliver_delay(self, state, &event, sink);
	return sink_put(sink, &event);
}

static int decode_new_scene(struct decoder *self, struct sections *sections, struct sink *sink)
{
	struct cursor *states = &sections->of[SECTION_STATES];
	u64 state = cursor_number(states);
	ssize_t node = stack_decoder_read(&self->stacks, sections);
	struct scene scene = { state, node };

	if (states->overrun || state >= self->states.count || node < 0)
		return DECODER_MALFORMED;
	*vector_add(&self->scenes) = scene;
	return decode_sample(self, &scene, sections, sink);
}

int decoder_run(struct decoder *self, struct sections *sections, struct sink *sink)
{
	struct cursor *events = &sections->of[SECTION_EVENTS];
	int status = 0;

	arena_clear(&self->arena);
	self->tasks.count = self->states.count = self->scenes.count = 0;
	self->last_ns = 0;
	forget_details(self);
	if (!stack_decoder_begin_chunk(&self->stacks, sections) ||
	    !values_read_section(&self->values, &sections->of[SECTION_VALUES]))
		return DECODER_MALFORMED;
	while (!status && cursor_left(events)) {
		u64 entry = cursor_number(events);

		if (events->overrun || entry >= ENTRY_FIRST_SCENE + self->scenes.count)
			status = DECODER_MALFORMED;
		else if (entry == ENTRY_RECORD)
			status = decode_record(self, &sections->of[SECTION_RECORDS], sink);
		else if (entry == ENTRY_NEW_SCENE)
			status = decode_new_scene(self, sections, sink);
		else
			status = decode_sample(self, &self->scenes.items[entry - ENTRY_FIRST_SCENE],
					       sections, sink);
	}
	return status;
}

int decoder_skim(struct decoder *self, struct sections *sections)
{
	return stack_decoder_begin_chunk(&self->stacks, sections) ? 0 : DECODER_MALFORMED;
}
