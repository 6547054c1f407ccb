// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/frames.h"

/*
 * A symbol is written in the first two chunks of each epoch that use it. So one damaged chunk costs
 * no other chunk a name, and worse damage heals within a minute or so.
 */
#define SYMBOL_COPIES 2

/* Each new symbol takes more than a byte of its chunk. */
#define CHUNK_MAX_SYMBOLS CHUNK_MAX_BYTES

/* What one event's symbols may add to a chunk that is nearly full. */
#define MAX_EVENT_BYTES (64 << 10)

/* Stands for a symbol whose every copy was in a damaged chunk. */
#define MARKER_DAMAGED "[damaged]"

void stack_encoder_init(struct stack_encoder *self, struct buffer *sections, bool standalone,
			void (*spill)(struct stack_encoder *self))
{
	self->spill = spill;
	self->sections = sections;
	self->epoch_chunks = standalone ? 1 : EPOCH_CHUNKS;
	stack_encoder_next_chunk(self);
}

void stack_encoder_deinit(struct stack_encoder *self)
{
	free(self->symbols.items);
}

/*
 * A number's later definition replaces the earlier. From here on each chunk defines all that it
 * uses, or damage to one could leave an old name on a new symbol.
 */
static void reuse_numbers(struct stack_encoder *self)
{
	free(self->symbols.items);
	self->symbols = (typeof(self->symbols)){};
	self->last_number = 0;
	self->epoch_chunks = 1;
}

void stack_encoder_next_chunk(struct stack_encoder *self)
{
	if (self->last_number >= MAX_SYMBOL_NUMBER - CHUNK_MAX_SYMBOLS)
		reuse_numbers(self);
	self->chunk++;
	self->root = ++self->last_node;
	self->last_image = NULL;
	self->last_start = 0;
}

static void put_image(struct buffer *out, const struct image *image)
{
	size_t record = buffer_begin_record(out, RECORD_IMAGE);

	buffer_put_string(out, image ? image->name : "");
	buffer_put_string(out, image ? image->build_id : "");
	buffer_put_number(out, image ? image->base : 0);
	if (image && *image->path)
		buffer_put_string(out, image->path);
	buffer_end_record(out, record);
}

static void put_symbol(struct stack_encoder *self, const struct symbol *symbol, u32 number)
{
	struct buffer *out = &self->sections[SECTION_SYMBOLS];
	size_t name_size = strlen(symbol->name) + 1, before = buffer_size(out), record;

	if (symbol->image != self->last_image)
		put_image(out, symbol->image);
	record = buffer_begin_record(out, RECORD_SYMBOL);
	buffer_reserve(out, 5 * NUMBER_MAX_BYTES);
	buffer_store(out, symbol->kind);
	buffer_store(out, symbol->twin);
	buffer_store(out, number);
	buffer_store(out, zigzag(symbol->start - self->last_start));
	buffer_store(out, symbol->size);
	buffer_end_record(out, record);
	buffer_put_bytes(&self->sections[SECTION_NAMES], symbol->name, name_size);
	self->last_image = symbol->image;
	self->last_start = symbol->start;
	self->event_bytes += buffer_size(out) - before + name_size;
}

static void spill_symbols(struct stack_encoder *self)
{
	self->spill(self);
	self->last_image = NULL;
	self->last_start = 0;
	self->event_bytes = 0;
}

static __noinline u32 first_use_in_chunk(struct stack_encoder *self, const struct symbol *symbol)
{
	struct known_symbol *known;

	vector_reserve(&self->symbols, symbol->id + 1);
	known = &self->symbols.items[symbol->id];
	if (!known->number)
		known->number = ++self->last_number;
	if (known->last_chunk / self->epoch_chunks != self->chunk / self->epoch_chunks)
		known->copies = 0;
	known->last_chunk = self->chunk;
	if (known->copies < SYMBOL_COPIES) {
		known->copies++;
		put_symbol(self, symbol, known->number);
	}
	if (self->event_bytes > MAX_EVENT_BYTES)
		spill_symbols(self);
	return known->number;
}

static u32 symbol_number(struct stack_encoder *self, const struct symbol *symbol)
{
	if (symbol->id < self->symbols.capacity &&
	    self->symbols.items[symbol->id].last_chunk == self->chunk)
		return self->symbols.items[symbol->id].number;
	return first_use_in_chunk(self, symbol);
}

static struct node_key key_of(u64 parent, const struct frame *frame)
{
	return (struct node_key){ parent, frame->address, (uintptr_t)frame->symbol };
}

/* Moves @node along the @count @frames, outermost first. Returns how many the tree lacks. */
static inline size_t follow(const struct stack_encoder *self, u64 *node, const struct frame *frames,
			    size_t count)
{
	for (; count; count--) {
		const struct node_key key = key_of(*node, &frames[count - 1]);
		const __auto_type known = cache_slot(&self->nodes, &key);

		if (!cache_holds(known, &key))
			break;
		*node = known->value;
	}
	return count;
}

/* Hangs the innermost @count of @frames under @parent. */
static void add_branch(struct stack_encoder *self, u64 parent, const struct frame *frames,
		       u32 count)
{
	struct buffer *out = &self->sections[SECTION_FRAMES];

	buffer_reserve(out, count * 2 * NUMBER_MAX_BYTES);
	while (count--) {
		const struct frame *frame = &frames[count];
		u64 offset = pack_offset(frame->address - frame->symbol->start);
		u32 number = symbol_number(self, frame->symbol);
		const struct node_key key = key_of(parent, frame);
		__auto_type known = cache_slot(&self->nodes, &key);

		known->key = key;
		known->value = parent = ++self->last_node;
		out->at = store_number(store_number(out->at, number), offset);
	}
}

void stack_encoder_put(struct stack_encoder *self, const struct stack *stack)
{
	const struct outer_key outer_key = { self->root, stack->outer_id };
	__auto_type outer = cache_slot(&self->outer_nodes, &outer_key);
	struct buffer *out = &self->sections[SECTION_STACKS];
	const size_t inner_depth = stack->depth - stack->outer_depth;
	size_t left = inner_depth;
	u64 node;

	if (!cache_holds(outer, &outer_key)) {
		node = self->root;
		left += follow(self, &node, stack->frames + inner_depth, stack->outer_depth);
		outer->key = outer_key;
		/* The frames that the tree lacks are about to be numbered, outermost first. */
		outer->value = left > inner_depth ? self->last_node + left - inner_depth : node;
	} else {
		node = outer->value;
	}
	if (left == inner_depth)
		left = follow(self, &node, stack->frames, left);
	buffer_reserve(out, 2 * NUMBER_MAX_BYTES);
	out->at = store_number(store_number(out->at, node - self->root), left);
	if (left)
		add_branch(self, node, stack->frames, left);
}

static const struct image *read_image(struct cursor *fields)
{
	const char *name = cursor_string(fields);
	const char *build_id = cursor_string(fields);
	u64 base = cursor_number(fields);
	const char *path = cursor_left(fields) ? cursor_string(fields) : "";

	if (*path)
		return image_of_file(path, build_id);
	return *name ? image_intern(name, build_id, base) : NULL;
}

/* @symbol holds the image and the start of the one before. */
static bool read_symbol(struct stack_decoder *self, struct cursor *fields, struct cursor *names,
			struct symbol *symbol)
{
	const u8 *name_end = cursor_left(names) ? memchr(names->at, 0, cursor_left(names)) : NULL;
	u64 kind = cursor_number(fields), number;

	symbol->kind = min(kind, (u64)SYMBOL_MARKER);
	symbol->twin = cursor_number(fields);
	number = cursor_number(fields);
	symbol->start += unzigzag(cursor_number(fields));
	symbol->size = cursor_number(fields);
	if (!name_end || fields->overrun || number >= MAX_SYMBOL_NUMBER)
		return false;
	symbol->name = (const char *)names->at;
	names->at = name_end + 1;
	vector_reserve(&self->symbols, number + 1);
	self->symbols.items[number] = symbol_intern(symbol);
	return true;
}

bool stack_decoder_begin_chunk(struct stack_decoder *self, struct sections *sections)
{
	struct cursor *records = &sections->of[SECTION_SYMBOLS];
	struct symbol symbol = {};

	self->nodes.count = 0;
	*vector_add(&self->nodes) = (struct stack_node){ .stack_id = event_new_id() };
	while (cursor_left(records)) {
		u64 kind = cursor_number(records);
		struct cursor fields = cursor_bytes(records);

		if (kind == RECORD_IMAGE)
			symbol.image = read_image(&fields);
		else if (kind == RECORD_SYMBOL &&
			 !read_symbol(self, &fields, &sections->of[SECTION_NAMES], &symbol))
			return false;
		if (fields.overrun)
			return false;
	}
	return true;
}

static struct frame read_frame(const struct stack_decoder *self, struct cursor *frames)
{
	u64 number = cursor_number(frames), offset = unpack_offset(cursor_number(frames));
	const struct symbol *symbol =
		number < self->symbols.capacity ? self->symbols.items[number] : NULL;

	if (!symbol)
		return (struct frame){ .symbol = symbol_for_marker(MARKER_DAMAGED) };
	return (struct frame){ symbol->start + offset, symbol };
}

ssize_t stack_decoder_read(struct stack_decoder *self, struct sections *sections)
{
	struct cursor *stacks = &sections->of[SECTION_STACKS],
		      *frames = &sections->of[SECTION_FRAMES];
	u64 parent = cursor_number(stacks), count = cursor_number(stacks);
	u32 depth;

	if (stacks->overrun || parent >= self->nodes.count)
		return -1;
	depth = self->nodes.items[parent].depth;
	if (count > STACK_MAX_DEPTH - depth)
		return -1;
	while (count-- && !frames->overrun) {
		struct stack_node node = { read_frame(self, frames), parent, ++depth,
					   event_new_id() };

		parent = self->nodes.count;
		*vector_add(&self->nodes) = node;
	}
	return frames->overrun ? -1 : (ssize_t)parent;
}

const struct stack *stack_decoder_stack(struct stack_decoder *self, u32 index)
{
	const struct stack_node *node = &self->nodes.items[index];

	if (self->stack.id == node->stack_id)
		return &self->stack;
	self->stack = (struct stack){ .id = node->stack_id,
				      .depth = node->depth,
				      .frames = self->frames };
	for (struct frame *frame = self->frames; node->depth;
	     node = &self->nodes.items[node->parent])
		*frame++ = node->frame;
	return &self->stack;
}

void stack_decoder_forget_symbols(struct stack_decoder *self)
{
	free(take(self->symbols.items));
	self->symbols.capacity = 0;
}

void stack_decoder_deinit(struct stack_decoder *self)
{
	free(self->symbols.items);
	free(self->nodes.items);
}
