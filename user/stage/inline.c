// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/inline.h"

#include "base/cache.h"
#include "base/error.h"
#include "symbols/inlines.h"

struct stack_key {
	u64 id;
	u64 lead; /* bytes by which the PC is past the instruction that counts */
};

struct inline_stage {
	struct stage stage;
	struct inlines *inlines;
	bool has_looked;
	VECTOR(struct frame) frames;
	/* Each owns its frames, and has none if nothing is inlined. */
	CACHE(struct stack_key, struct stack, 12) stacks;
};

/* Masked time belongs to the code that unmasked, and what runs next may be another inlined call. */
static u64 lead_of(const struct sample *sample)
{
	if (!(sample->flags & SAMPLE_MASKED))
		return 0;
	return INSTRUCTION_BYTES *
	       (sample->flags & SAMPLE_AFTER_UNMASK ? 1 : sample->unmask_distance);
}

static struct inlined inlined_at(struct inline_stage *self, const struct stack *stack, u32 index,
				 u64 lead)
{
	const struct symbol *symbol = stack->frames[index].symbol;
	u64 address = stack_instruction(stack, index);

	if (!address)
		return (struct inlined){};
	if (!index && address - symbol->start >= lead)
		address -= lead;
	return inlines_find(self->inlines, symbol, address);
}

static struct stack expand(struct inline_stage *self, const struct stack *stack, u64 lead)
{
	u32 room = STACK_MAX_DEPTH - stack->depth;

	self->has_looked = true;
	self->frames.count = 0;
	for (u32 i = 0; i < stack->depth; i++) {
		struct inlined inlined = inlined_at(self, stack, i, lead);

		for (u32 k = 0; k < inlined.count && room; k++, room--)
			*vector_add(&self->frames) =
				(struct frame){ stack->frames[i].address, inlined.symbols[k] };
		*vector_add(&self->frames) = stack->frames[i];
	}
	if (self->frames.count == stack->depth)
		return (struct stack){};
	return (struct stack){
		.id = event_new_id(),
		.depth = self->frames.count,
		.frames = xduplicate(self->frames.items, self->frames.count * sizeof(struct frame)),
	};
}

static const struct stack *stack_of(struct inline_stage *self, const struct sample *sample)
{
	const struct stack_key key = { sample->stack->id, lead_of(sample) };
	__auto_type slot = cache_slot(&self->stacks, &key);

	if (!cache_holds(slot, &key)) {
		free((void *)slot->value.frames);
		slot->key = key;
		slot->value = expand(self, sample->stack, key.lead);
	}
	return slot->value.frames ? &slot->value : sample->stack;
}

static int inline_put(struct sink *sink, struct event *event)
{
	struct inline_stage *self = container_of(sink, struct inline_stage, stage.sink);

	if (event->type == EVENT_SAMPLE || event->type == EVENT_WAIT)
		event->sample.stack = stack_of(self, &event->sample);
	return sink_put(self->stage.next, event);
}

/* At the very end, when the screen has given the terminal back; and once for both sides of a diff. */
static void tell_if_in_vain(const struct inline_stage *self)
{
	static bool has_told;

	if (has_told || !self->has_looked || inlines_found_any(self->inlines))
		return;
	has_told = true;
	notice("--inline found no debug information with the recorded build ids; build with -g, install the -dbgsym or -dbg packages, or give --symfs");
}

static void inline_destroy(struct stage *stage)
{
	struct inline_stage *self = container_of(stage, struct inline_stage, stage);

	tell_if_in_vain(self);
	cache_for_each(slot, &self->stacks)
		free((void *)slot->value.frames);
	free(self->frames.items);
	inlines_destroy(self->inlines);
	free(self);
}

struct stage *inline_create(const struct origin *origin, const char *symfs)
{
	struct finder *finder = finder_create(symfs, origin->kernel_release);
	struct inline_stage *self;

	if (!finder)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->stage = (struct stage){ .sink.put = inline_put, .destroy = inline_destroy };
	self->inlines = inlines_create(finder);
	return &self->stage;
}
