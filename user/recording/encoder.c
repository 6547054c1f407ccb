// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sample is three numbers: its scene, its time and its lateness. A scene is a stack and a state,
 * which holds all that seldom changes, such as the task and the CPU. Each kind of number goes to a
 * section of its own, so that the jitter of the times does not hide the others' patterns from zstd.
 */
#include "recording/encoder.h"

#include "recording/details.h"
#include "recording/frames.h"
#include "recording/values.h"

/* Together they keep a chunk under CHUNK_MAX_BYTES, even if nothing compresses. */
#define CHUNK_EVENTS_LIMIT 16384
#define CHUNK_DEFINITIONS_BYTES (384 << 10)
/* A task and a state may come with an event. A delay's actors and its details count as events. */
#define ENTRIES_FOR_EVENT 3

/*
 * In a chunk with more events than this, scenes repeat so often that their definitions are a small
 * part of it, and the CPU time is worth more than the bytes.
 */
#define BUSY_CHUNK_EVENTS 4096

/* A state's key has no stack. */
struct scene_key {
	u64 task_id, stack_id, circumstances;
};

/* The kind of a state, and what a delay's or an actor's has besides. A sample's is all zeroes. */
struct nature {
	u8 kind;
	u8 what; /* a delay's start, or what an actor is doing */
	u8 flags;
	s8 priority;
};

/* Through all chunks, like the nodes of the stacks, so what the caches hold expires by itself. */
struct numbering {
	u64 first, next;
};

struct chunk_encoder {
	struct encoder encoder;
	struct buffer sections[SECTION_COUNT];
	u32 room; /* for so many more events */
	u32 others, waits, delays;
	u64 more_ticks; /* that its samples stand for, besides one each */
	u64 last_ns;
	struct numbering scenes, states, tasks;
	struct stack_encoder stacks;
	struct values values;

	struct chunk_sink *next;
	enum encoding_style style;
	struct buffer chunk;
	ZSTD_CCtx *zstd;
	int spill_status;

	CACHE(struct scene_key, u64, 13) known_scenes;
	CACHE(struct scene_key, u64, 10) known_states;
	CACHE(u64, u64, 8) known_tasks;
};

static struct chunk_encoder *chunk_encoder_of(struct encoder *encoder)
{
	return container_of(encoder, struct chunk_encoder, encoder);
}

static void begin_chunk(struct chunk_encoder *self)
{
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		self->sections[kind].at = self->sections[kind].start;
	self->chunk.at = self->chunk.start;
	self->room = CHUNK_EVENTS_LIMIT;
	self->others = self->waits = self->delays = 0;
	self->more_ticks = self->last_ns = 0;
	self->scenes.first = ++self->scenes.next;
	self->states.first = ++self->states.next;
	self->tasks.first = ++self->tasks.next;
	stack_encoder_next_chunk(&self->stacks);
	values_clear(&self->values);
}

static bool is_worth_compressing(enum encoding_style style, enum section_kind kind, u32 events)
{
	if (style == ENCODE_TIGHTLY || kind == SECTION_NAMES || kind == SECTION_RECORDS ||
	    kind == SECTION_VALUES)
		return true;
	/* Times shrink by only a fifth, and a flight recorder throws nearly all its chunks away. */
	if (style == ENCODE_STANDALONE && kind == SECTION_TIMES)
		return false;
	return events <= BUSY_CHUNK_EVENTS;
}

int encoder_flush(struct encoder *encoder)
{
	struct chunk_encoder *self = chunk_encoder_of(encoder);
	u32 events = CHUNK_EVENTS_LIMIT - self->room;
	int status;

	if (!events)
		return 0;
	values_put_section(&self->values, &self->sections[SECTION_VALUES]);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		chunk_put_section(&self->chunk, kind, &self->sections[kind],
				  is_worth_compressing(self->style, kind, events) ? self->zstd :
										    NULL);
	status = self->next->put(self->next, self->chunk.start, buffer_size(&self->chunk));
	if (!status) {
		encoder->samples += events - self->others - self->waits - self->delays;
		encoder->samples += self->more_ticks;
		encoder->delays += self->delays;
		encoder->waits += self->waits;
	}
	begin_chunk(self);
	return status;
}

/* Symbols outlast their chunk, so they can go ahead of the events that use them. */
static void spill_symbols(struct stack_encoder *stacks)
{
	struct chunk_encoder *self = container_of(stacks, struct chunk_encoder, stacks);

	for (int kind = SECTION_SYMBOLS; kind <= SECTION_NAMES; kind++) {
		chunk_put_section(&self->chunk, kind, &self->sections[kind], self->zstd);
		self->sections[kind].at = self->sections[kind].start;
	}
	if (!self->spill_status)
		self->spill_status =
			self->next->put(self->next, self->chunk.start, buffer_size(&self->chunk));
	self->chunk.at = self->chunk.start;
}

static size_t begin_record(struct chunk_encoder *self, enum record_kind kind)
{
	buffer_store(&self->sections[SECTION_EVENTS], ENTRY_RECORD);
	return buffer_begin_record(&self->sections[SECTION_RECORDS], kind);
}

#define is_numbered(slot, key, numbering) \
	(cache_holds(slot, key) && (slot)->value >= (numbering).first)

static u64 task_number(struct chunk_encoder *self, const struct task *task)
{
	__auto_type known = cache_slot(&self->known_tasks, &task->id);
	struct buffer *out = &self->sections[SECTION_RECORDS];

	if (!is_numbered(known, &task->id, self->tasks)) {
		size_t record = begin_record(self, RECORD_TASK);

		buffer_put_number(out, zigzag((s64)task->pid));
		buffer_put_number(out, zigzag((s64)task->tid - task->pid));
		buffer_put_string(out, task->name);
		values_put_labels(&self->values, out, &task->labels);
		buffer_end_record(out, record);
		known->key = task->id;
		known->value = self->tasks.next++;
	}
	return known->value - self->tasks.first;
}

static __noinline u64 add_state(struct chunk_encoder *self, const struct event *event,
				struct nature nature)
{
	const struct sample *sample = &event->sample;
	struct buffer *out = &self->sections[SECTION_RECORDS];
	u64 task = task_number(self, event->task);
	size_t record = begin_record(self, RECORD_STATE);

	buffer_reserve(out, 8 * NUMBER_MAX_BYTES);
	buffer_store(out, nature.kind);
	buffer_store(out, event->cpu);
	buffer_store(out, task);
	buffer_store(out, sample->context);
	buffer_store(out, sample->flags);
	buffer_store(out, nature.kind == STATE_SAMPLE ? sample->weight : 0);
	buffer_store(out, sample->missed);
	buffer_store(out, sample->irq_name ? sample->irq + UINT64_C(1) : 0);
	if (sample->irq_name)
		buffer_put_string(out, sample->irq_name);
	if (sample->unmask_distance || nature.kind >= STATE_DELAY)
		buffer_put_number(out, sample->unmask_distance);
	if (nature.kind >= STATE_DELAY) {
		buffer_put_number(out, nature.what);
		buffer_put_number(out, nature.flags);
		buffer_put_number(out, zigzag((s64)nature.priority));
	}
	buffer_end_record(out, record);
	return self->states.next++;
}

/* The rest of a state is rarely anything but this, and is then left out of the cache's key. */
static inline bool is_plain(const struct event *event)
{
	return (event->sample.weight == 1 || event->type != EVENT_SAMPLE) &&
	       !event->sample.missed && !event->sample.irq_name;
}

static inline u64 circumstances_of(const struct event *event, struct nature nature)
{
	const struct sample *sample = &event->sample;

	return (u64)(u8)nature.priority << 56 | (u64)nature.flags << 48 | (u64)nature.what << 42 |
	       (u64)nature.kind << 40 | (u64)event->cpu << 24 | sample->unmask_distance << 16 |
	       sample->flags << 8 | sample->context;
}

static inline struct scene_key key_of(const struct event *event, struct nature nature, u64 stack_id)
{
	return (struct scene_key){ event->task->id, stack_id, circumstances_of(event, nature) };
}

/* encoder_create() has reserved the room. */
static inline void store_sample(struct chunk_encoder *self, u64 entry, u64 time_ns, u64 value)
{
	struct buffer *times = &self->sections[SECTION_TIMES];
	u64 step = zigzag(time_ns - self->last_ns);

	self->last_ns = time_ns;
	times->at = store_number(store_number(times->at, step), value);
	buffer_store(&self->sections[SECTION_EVENTS], entry);
}

static u64 state_number(struct chunk_encoder *self, const struct event *event, struct nature nature)
{
	const struct scene_key key = key_of(event, nature, 0);
	__auto_type known = cache_slot(&self->known_states, &key);

	if (!is_plain(event))
		return add_state(self, event, nature) - self->states.first;
	if (!is_numbered(known, &key, self->states)) {
		known->key = key;
		known->value = add_state(self, event, nature);
	}
	return known->value - self->states.first;
}

static u64 scene_entry(struct chunk_encoder *self, const struct event *event, struct nature nature)
{
	const struct scene_key key = key_of(event, nature, event->sample.stack->id);
	__auto_type known = cache_slot(&self->known_scenes, &key);

	if (is_plain(event)) {
		if (is_numbered(known, &key, self->scenes))
			return known->value - self->scenes.first + ENTRY_FIRST_SCENE;
		known->key = key;
		known->value = self->scenes.next;
	}
	self->scenes.next++;
	buffer_store(&self->sections[SECTION_STATES], state_number(self, event, nature));
	stack_encoder_put(&self->stacks, event->sample.stack);
	return ENTRY_NEW_SCENE;
}

static void put_sample_or_wait(struct chunk_encoder *self, const struct event *event)
{
	bool wait = event->type == EVENT_WAIT;
	const struct nature nature = { .kind = wait ? STATE_WAIT : STATE_SAMPLE };

	self->waits += wait;
	self->more_ticks += wait ? 0 : event->sample.weight + event->sample.missed - 1;
	store_sample(self, scene_entry(self, event, nature), event->time_ns,
		     wait ? event->sample.weight : event->sample.late_ns);
}

static size_t begin_event_record(struct chunk_encoder *self, enum record_kind kind,
				 const struct event *event)
{
	size_t record = begin_record(self, kind);

	buffer_put_number(&self->sections[SECTION_RECORDS], event->time_ns);
	buffer_put_number(&self->sections[SECTION_RECORDS], event->cpu);
	self->others++;
	return record;
}

static void put_loss(struct chunk_encoder *self, const struct event *event)
{
	struct buffer *out = &self->sections[SECTION_RECORDS];
	size_t record = begin_event_record(self, RECORD_LOSS, event);

	buffer_put_number(out, event->loss.full);
	buffer_put_number(out, event->loss.missed);
	buffer_put_number(out, event->loss.throttled);
	buffer_put_number(out, event->loss.events);
	buffer_put_number(out, event->loss.storm);
	buffer_put_number(out, event->loss.filtered);
	buffer_end_record(out, record);
	loss_add(&self->encoder.loss, &event->loss);
}

static void put_mark(struct chunk_encoder *self, const struct event *event)
{
	struct buffer *out = &self->sections[SECTION_RECORDS];
	size_t record = begin_event_record(self, RECORD_MARK, event);

	buffer_put_string(out, event->mark);
	buffer_end_record(out, record);
}

static void put_binder(struct chunk_encoder *self, const struct event *event)
{
	struct buffer *out = &self->sections[SECTION_RECORDS];
	u64 task = task_number(self, event->task);
	size_t record = begin_event_record(self, RECORD_BINDER, event);

	buffer_put_number(out, task);
	buffer_put_number(out, event->binder.kind);
	for (size_t i = 0; i < 8; i++)
		buffer_put_number(out, event->binder.args[i]);
	buffer_end_record(out, record);
}

static size_t definitions_size(const struct chunk_encoder *self)
{
	return buffer_size(&self->sections[SECTION_SYMBOLS]) +
	       buffer_size(&self->sections[SECTION_NAMES]) +
	       buffer_size(&self->sections[SECTION_RECORDS]) +
	       buffer_size(&self->sections[SECTION_FRAMES]) + self->values.bytes;
}

static void put_actor(struct chunk_encoder *self, const struct actor *actor)
{
	const struct nature nature = { STATE_ACTOR, actor->doing, actor->is_nearby,
				       actor->priority };
	const struct event event = { .type = EVENT_DELAY,
				     .cpu = CPU_UNKNOWN,
				     .task = &actor->task,
				     .sample.stack = &actor->stack };

	store_sample(self, scene_entry(self, &event, nature), self->last_ns, 0);
	self->others++;
	self->room--;
}

/* They go ahead of their delay, and in the same chunk. */
static int put_details(struct chunk_encoder *self, const struct delay *delay)
{
	struct buffer *out = &self->sections[SECTION_RECORDS];
	size_t record;

	if ((self->room <= DELAY_MAX_ACTORS + 1 ||
	     definitions_size(self) + details_frames(delay) * 2 * NUMBER_MAX_BYTES >
		     CHUNK_DEFINITIONS_BYTES) &&
	    encoder_flush(&self->encoder))
		return -1;
	if (delay->waker)
		put_actor(self, delay->waker);
	for (u32 i = 0; i < delay->nr_parts; i++)
		for (u32 k = 0; k < delay->parts[i].chain_length; k++)
			put_actor(self, &delay->parts[i].chain[k]);
	record = begin_record(self, RECORD_DETAILS);
	details_put(out, delay);
	buffer_end_record(out, record);
	self->others++;
	self->room--;
	return 0;
}

static int put_delay(struct chunk_encoder *self, struct event *event)
{
	const struct delay *delay = event->delay;
	const struct nature nature = { STATE_DELAY, delay->start, delay->flags, delay->priority };

	delay_ask(event, DETAIL_USUAL);
	if (delay_has_details(delay) && put_details(self, delay))
		return -1;
	store_sample(self, scene_entry(self, event, nature), event->time_ns, event->sample.weight);
	self->delays++;
	return self->spill_status;
}

static __noinline int put_any(struct chunk_encoder *self, struct event *event)
{
	self->stacks.event_bytes = 0;
	switch (event->type) {
	case EVENT_SAMPLE:
	case EVENT_WAIT:
		put_sample_or_wait(self, event);
		if (self->spill_status)
			return -1;
		break;
	case EVENT_DELAY:
		if (put_delay(self, event))
			return -1;
		break;
	case EVENT_LOSS:
		put_loss(self, event);
		break;
	case EVENT_MARK:
		put_mark(self, event);
		break;
	case EVENT_BINDER:
		put_binder(self, event);
		break;
	case EVENT_SYNC:
		return encoder_flush(&self->encoder);
	case EVENT_SLICE:
		return 0;
	}
	if (--self->room && definitions_size(self) < CHUNK_DEFINITIONS_BYTES)
		return 0;
	return encoder_flush(&self->encoder);
}

/* Most events are samples whose scene the chunk already holds. They make no call. */
static int encoder_put(struct sink *sink, struct event *event)
{
	struct chunk_encoder *self = container_of(sink, struct chunk_encoder, encoder.sink);
	typeof(&*self->known_scenes.slots) known;
	const struct nature nature = { .kind = STATE_SAMPLE };
	struct scene_key key;

	if (event->type != EVENT_SAMPLE || self->room == 1 || !is_plain(event))
		return put_any(self, event);
	key = key_of(event, nature, event->sample.stack->id);
	known = cache_slot(&self->known_scenes, &key);
	if (!is_numbered(known, &key, self->scenes))
		return put_any(self, event);
	self->room--;
	store_sample(self, known->value - self->scenes.first + ENTRY_FIRST_SCENE, event->time_ns,
		     event->sample.late_ns);
	return 0;
}

struct encoder *encoder_create(struct chunk_sink *next, enum encoding_style style)
{
	struct chunk_encoder *self = xcalloc(1, sizeof(*self));
	const size_t column = CHUNK_EVENTS_LIMIT * NUMBER_MAX_BYTES;

	self->encoder.sink.put = encoder_put;
	self->next = next;
	self->style = style;
	self->zstd = ZSTD_createCCtx();
	buffer_reserve(&self->sections[SECTION_EVENTS], ENTRIES_FOR_EVENT * column);
	buffer_reserve(&self->sections[SECTION_TIMES], 2 * column);
	buffer_reserve(&self->sections[SECTION_STATES], column);
	stack_encoder_init(&self->stacks, self->sections, style == ENCODE_STANDALONE,
			   spill_symbols);
	begin_chunk(self);
	return &self->encoder;
}

void encoder_destroy(struct encoder *encoder)
{
	struct chunk_encoder *self = chunk_encoder_of(encoder);

	stack_encoder_deinit(&self->stacks);
	values_clear(&self->values);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		free(self->sections[kind].start);
	free(self->chunk.start);
	ZSTD_freeCCtx(self->zstd);
	free(self);
}
