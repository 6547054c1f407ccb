// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/stack_decoder.h"

/* Stands for a symbol whose every copy was in a damaged chunk. */
#define MARKER_DAMAGED "[damaged]"

static const struct image *read_image(struct cursor *fields)
{
	const char *name = cursor_string(fields);
	const char *build_id = cursor_string(fields);
	u64 base = cursor_number(fields);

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
	self->stack = (struct stack){ node->stack_id, node->depth, self->frames };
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
