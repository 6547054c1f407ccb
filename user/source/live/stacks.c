// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/stacks.h"

#include "frames.h"
#include "source/live/user/callers.h"

#define FOR_GOOD UINT32_MAX

struct builder {
	struct names *names;
	struct frame *next;
	bool is_fleeting;
};

static inline const struct symbol *find(struct builder *builder, u64 address)
{
	const struct name *name = names_find(builder->names, address);

	builder->is_fleeting |= name->is_fleeting;
	return name->symbol;
}

static inline void add_frame(struct builder *builder, u64 address, const struct symbol *symbol)
{
	*builder->next++ = (struct frame){ address, symbol ?: symbol_for_address(address, NULL) };
}

static void add_marker(struct builder *builder, u64 address, const char *label)
{
	if (label)
		add_frame(builder, address, symbol_for_marker(label));
}

/* The label for @address, if it is the start of a tracer's trampoline. */
static const char *trampoline_at(struct builder *builder, u64 address)
{
	const struct symbol *symbol = find(builder, address);

	return symbol && symbol->start == address ? fpsample_trampoline_label(symbol->name) : NULL;
}

static inline bool is_inside(const struct symbol *symbol, u64 address)
{
	return symbol && address - symbol->start < symbol->size;
}

static inline void add_return(struct builder *builder, u64 address)
{
	const struct symbol *caller = find(builder, fpsample_call_site(address));
	const char *label = is_inside(caller, address) ? NULL : trampoline_at(builder, address);

	if (label)
		add_marker(builder, address, label);
	else
		add_frame(builder, address, caller);
}

/* x30 can be a scratch register, and a kretprobe leaves its trampoline there. */
static bool follows_code(struct builder *builder, u64 link)
{
	const struct name *name;

	if (link % 4)
		return false;
	name = names_find(builder->names, fpsample_call_site(link));
	if (!name->symbol)
		return false;
	if (name->is_fleeting)
		return names_is_call(builder->names, fpsample_call_site(link));
	return is_inside(name->symbol, link) || !trampoline_at(builder, link);
}

static void add_words(struct builder *builder, struct fpsample_words words)
{
	u64 start = 0, size = 0;

	while (words.at < words.end) {
		const struct symbol *symbol;
		__u64 word;

		switch (fpsample_words_next(&words, &word)) {
		case FPSAMPLE_WORD_PC:
			symbol = find(builder, word);
			start = symbol ? symbol->start : 0;
			size = symbol ? symbol->size : 0;
			add_frame(builder, word, symbol);
			break;
		case FPSAMPLE_WORD_LINK:
			if (fpsample_link_is_caller(word, fpsample_words_saved(&words), start,
						    size) &&
			    follows_code(builder, word))
				add_return(builder, word);
			break;
		case FPSAMPLE_WORD_RETURN:
			add_return(builder, word);
			break;
		case FPSAMPLE_WORD_MARK:
			add_marker(builder, 0, fpsample_mark_label(word));
			break;
		}
	}
}

static const struct fpsample_user *user_of(struct raw_stack raw)
{
	return raw.count > raw.kernel_count ? (const void *)(raw.words + raw.kernel_count) : NULL;
}

/* For the stack, and for its user part. */
static void make_room(struct stacks *stacks, struct raw_stack raw)
{
	/* Each of the kernel's words gives at most one frame, and the end one more. */
	size_t frames =
		raw.kernel_count + 1 + (user_of(raw) ? callers_max_frames(user_of(raw)) : 0);
	size_t size = sizeof(struct known_stack) + raw.count * sizeof(u64) +
		      frames * sizeof(struct frame);

	if (2 * size > sizeof(stacks->memory) - stacks->used ||
	    (stacks->is_frugal && stacks->used > STACKS_FRUGAL_BYTES))
		stacks_flush(stacks);
}

static struct builder start_stack(struct stacks *stacks, struct raw_stack raw)
{
	struct known_stack *known = (struct known_stack *)(stacks->memory + stacks->used);

	return (struct builder){ .names = stacks->names,
				 .next = (struct frame *)(known->words + raw.count) };
}

static inline const struct stack *keep_stack(struct stacks *stacks, const struct builder *builder,
					     struct raw_stack raw,
					     const struct address_space *space)
{
	struct known_stack *known = (struct known_stack *)(stacks->memory + stacks->used);
	struct frame *frames = (struct frame *)(known->words + raw.count);

	*known = (struct known_stack){
		.stack = { event_new_id(), builder->next - frames, frames },
		.last_batch = builder->is_fleeting ? stacks->batch : FOR_GOOD,
		.shape = stacks_shape(raw),
		.space_id = space ? address_space_id(space) : 0,
	};
	memcpy(known->words, raw.words, raw.count * sizeof(*raw.words));
	stacks->used = (char *)builder->next - stacks->memory;
	*stacks_slot(stacks, raw, known->space_id) = known;
	return &known->stack;
}

static const struct stack *add_user_stack(struct stacks *stacks, struct raw_stack raw,
					  struct address_space *space)
{
	struct builder builder = start_stack(stacks, raw);

	builder.next = callers_add(builder.next, user_of(raw), space, raw.is_user_part);
	return keep_stack(stacks, &builder, raw, space);
}

/* It is remembered by itself too, as it stays the same throughout a system call. */
static const struct stack *find_user_part(struct stacks *stacks, struct raw_stack raw,
					  struct address_space *space)
{
	const struct raw_stack part = { .words = raw.words + raw.kernel_count,
					.count = raw.count - raw.kernel_count,
					.is_user_part = true };

	return stacks_recall(stacks, part, space) ?: add_user_stack(stacks, part, space);
}

const struct stack *stacks_add(struct stacks *stacks, struct raw_stack raw,
			       struct address_space *space)
{
	const struct stack *user = NULL;
	struct builder builder;

	make_room(stacks, raw);
	if (user_of(raw) && !raw.kernel_count)
		return add_user_stack(stacks, raw, space);
	if (user_of(raw))
		user = find_user_part(stacks, raw, space);
	builder = start_stack(stacks, raw);
	add_words(&builder,
		  (struct fpsample_words){ .at = raw.words, .end = raw.words + raw.kernel_count });
	add_marker(&builder, 0, fpsample_end_label(raw.end));
	if (user)
		builder.next =
			mempcpy(builder.next, user->frames, user->depth * sizeof(*user->frames));
	return keep_stack(stacks, &builder, raw, space);
}

/* The frames have no addresses: where in its function a callback was is not known. */
static void build_handler(struct handler_stack *known, const struct handler_key *key)
{
	struct frame *next = known->frames;

	if (key->callback) {
		next++->symbol = key->callback;
	} else if (*key->ipi) {
		char *name __free = xasprintf(MARKER_IPI "%s]", key->ipi);

		next++->symbol = symbol_for_marker(name);
	}
	next++->symbol = symbol_for_irq(key->irq.number, key->irq.name);
	next++->symbol = symbol_for_marker(MARKER_HARDIRQ);
	known->stack = (struct stack){ event_new_id(), next - known->frames, known->frames };
}

const struct stack *stacks_of_handler(struct stacks *stacks, const struct fpsample_handler *record)
{
	struct handler_key key = { .irq = record->irq };
	typeof(*stacks->handlers.slots) *slot;

	memcpy(key.ipi, record->ipi, sizeof(key.ipi));
	if (record->callback)
		key.callback = names_find(stacks->names, record->callback)->symbol;
	if (record->callback && !key.callback)
		key.callback = symbol_for_address(record->callback, NULL);

	slot = cache_slot(&stacks->handlers, &key);
	if (!cache_holds(slot, &key)) {
		slot->key = key;
		build_handler(&slot->value, &key);
	}
	return &slot->value.stack;
}

void stacks_flush(struct stacks *stacks)
{
	memset(stacks->slots, 0, sizeof(stacks->slots));
	stacks->used = 0;
}

void stacks_end_batch(struct stacks *stacks)
{
	names_expire(stacks->names);
	stacks->batch++;
}
