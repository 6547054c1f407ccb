// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/stacks.h"

#include "frames.h"
#include "source/live/user/callers.h"

#define FOR_GOOD UINT32_MAX
/* The PC and x30. Each gives at most a frame. */
#define LEAF_WORDS 2
/* How much of STACKS_BYTES is used without user stacks, and when frugal. */
#define KERNEL_BYTES (384 << 10)
#define FRUGAL_BYTES (128 << 10)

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

/* Adds the frames of a PC and x30. The words @after them tell whether x30 is a frame. */
static inline void add_leaf_words(struct builder *builder, const __u64 *leaf,
				  struct fpsample_words after)
{
	const struct symbol *symbol = find(builder, leaf[0]);

	add_frame(builder, leaf[0], symbol);
	if (fpsample_link_is_caller(leaf[1], fpsample_words_saved(&after),
				    symbol ? symbol->start : 0, symbol ? symbol->size : 0) &&
	    follows_code(builder, leaf[1]))
		add_return(builder, leaf[1]);
}

static void add_words(struct builder *builder, struct fpsample_words words)
{
	while (words.at < words.end) {
		__u64 word;

		switch (fpsample_words_next(&words, &word)) {
		case FPSAMPLE_WORD_PC:
			/* It is added with its x30, if one follows. */
			if (words.at == words.end)
				add_frame(builder, word, find(builder, word));
			break;
		case FPSAMPLE_WORD_LINK:
			add_leaf_words(builder, words.at - LEAF_WORDS, words);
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

static struct fpsample_words kernel_words(struct raw_stack raw)
{
	return (struct fpsample_words){ raw.words, raw.words + raw.kernel_count,
					raw.is_outer ? FPSAMPLE_WORD_RETURN : FPSAMPLE_WORD_PC };
}

static const struct fpsample_user *user_of(struct raw_stack raw)
{
	return raw.count > raw.kernel_count ? (const void *)(raw.words + raw.kernel_count) : NULL;
}

static inline struct raw_stack without_inner(struct raw_stack raw, u32 count)
{
	return (struct raw_stack){ raw.words + count, raw.count - count, raw.kernel_count - count,
				   raw.end, true };
}

static inline u32 shape_of(struct raw_stack raw)
{
	return raw.count << 20 | raw.is_outer << 19 | raw.kernel_count << 8 | raw.end;
}

static inline u64 id_of(const struct address_space *space)
{
	return space ? address_space_id(space) : 0;
}

/* A few words are enough to choose a slot: stacks that share one only displace each other. */
static inline const struct known_stack **slot_of(struct stacks *stacks, struct raw_stack raw,
						 u64 space_id)
{
	const __u64 *words = raw.words;
	u64 hash = raw.count;

	if (raw.count)
		hash += words[0] + 3 * words[raw.count / 4] + 5 * words[raw.count / 2];
	/* Many a user stack shares those. */
	if (space_id)
		for (u32 i = raw.kernel_count; i < raw.count; i++)
			hash = 7 * hash + words[i];
	return &stacks->slots[(u32)(hash + space_id) * 0x9e3779b1U >> (32 - STACKS_SLOT_BITS)];
}

/* As !memcmp(), in half the instructions. The last four words may overlap those before. */
static inline bool same_words(const u64 *a, const __u64 *b, size_t count)
{
	typedef u64 pair __attribute__((vector_size(16), aligned(8), may_alias));
	const pair *x = (const pair *)a, *y = (const pair *)b, *last_x, *last_y;
	pair difference = {};

	if (count < 4) {
		while (count--)
			difference[0] |= a[count] ^ b[count];
		return !difference[0];
	}
	last_x = (const pair *)(a + count - 4);
	last_y = (const pair *)(b + count - 4);
	difference = (last_x[0] ^ last_y[0]) | (last_x[1] ^ last_y[1]);
	for (; x < last_x; x += 2, y += 2)
		difference |= (x[0] ^ y[0]) | (x[1] ^ y[1]);
	return !(difference[0] | difference[1]);
}

/* NULL if it has yet to be added. */
static __always_inline const struct known_stack *recall(struct stacks *stacks, struct raw_stack raw,
							u64 space_id)
{
	const struct known_stack *known = *slot_of(stacks, raw, space_id);

	if (likely(known && known->shape == shape_of(raw) && known->space_id == space_id &&
		   known->last_batch >= stacks->batch &&
		   same_words(known->words, raw.words, raw.count)))
		return known;
	return NULL;
}

static size_t usual_bytes(const struct stacks *stacks)
{
	if (stacks->is_frugal)
		return FRUGAL_BYTES;
	return stacks->spaces ? STACKS_BYTES : KERNEL_BYTES;
}

/* For the stack, and for its user part. */
static void make_room(struct stacks *stacks, struct raw_stack raw)
{
	/* Each of the kernel's words gives at most one frame, and the end one more. */
	size_t frames = LEAF_WORDS + raw.kernel_count + 1 +
			(user_of(raw) ? callers_max_frames(user_of(raw)) : 0);
	size_t size = sizeof(struct known_stack) + raw.count * sizeof(u64) +
		      frames * sizeof(struct frame);

	if (2 * size > sizeof(stacks->memory) - stacks->used || stacks->used > usual_bytes(stacks))
		stacks_flush(stacks);
}

static struct known_stack *next_known(struct stacks *stacks)
{
	return (struct known_stack *)(stacks->memory + stacks->used);
}

static struct frame *next_frames(struct stacks *stacks, struct raw_stack raw)
{
	return (struct frame *)(next_known(stacks)->words + raw.count) + LEAF_WORDS;
}

static u32 last_batch_of(const struct stacks *stacks, const struct builder *builder)
{
	return builder->is_fleeting ? stacks->batch : FOR_GOOD;
}

static inline const struct known_stack *keep(struct stacks *stacks, const struct builder *builder,
					     struct raw_stack raw, u64 space_id)
{
	struct known_stack *known = next_known(stacks);
	struct frame *frames = next_frames(stacks, raw);

	*known = (struct known_stack){
		.id = event_new_id(),
		.frames = frames,
		.depth = builder->next - frames,
		.last_batch = last_batch_of(stacks, builder),
		.shape = shape_of(raw),
		.space_id = space_id,
	};
	memcpy(known->words, raw.words, raw.count * sizeof(*raw.words));
	stacks->used = (char *)builder->next - stacks->memory;
	*slot_of(stacks, raw, space_id) = known;
	return known;
}

static const struct known_stack *add_user_stack(struct stacks *stacks, struct raw_stack raw,
						struct address_space *space)
{
	struct builder builder = {
		.next = callers_add(next_frames(stacks, raw), user_of(raw), space, raw.is_outer),
	};

	return keep(stacks, &builder, raw, id_of(space));
}

/* It is remembered by itself too, as it stays the same throughout a system call. */
static const struct known_stack *find_user_part(struct stacks *stacks, struct raw_stack raw,
						struct address_space *space)
{
	struct raw_stack part = without_inner(raw, raw.kernel_count);

	part.end = FPSAMPLE_END_COMPLETE;
	return recall(stacks, part, id_of(space)) ?: add_user_stack(stacks, part, space);
}

static const struct known_stack *add_stack(struct stacks *stacks, struct raw_stack raw,
					   struct address_space *space)
{
	struct builder builder = { .names = stacks->names };
	const struct known_stack *user = NULL;

	make_room(stacks, raw);
	if (user_of(raw) && !raw.kernel_count && raw.end == FPSAMPLE_END_COMPLETE)
		return add_user_stack(stacks, raw, space);
	if (user_of(raw))
		user = find_user_part(stacks, raw, space);
	builder.next = next_frames(stacks, raw);
	add_words(&builder, kernel_words(raw));
	add_marker(&builder, 0, fpsample_end_label(raw.end));
	if (user)
		builder.next =
			mempcpy(builder.next, user->frames, user->depth * sizeof(*user->frames));
	return keep(stacks, &builder, raw, id_of(space));
}

static const struct known_stack *find_known(struct stacks *stacks, struct raw_stack raw,
					    struct address_space *space)
{
	return recall(stacks, raw, id_of(space)) ?: add_stack(stacks, raw, space);
}

static inline struct leaf_key key_of(struct raw_stack raw, const struct known_stack *callers)
{
	return (struct leaf_key){ callers->id, raw.words[0], raw.words[1] };
}

/* NULL if it has yet to be added. */
static inline const struct leaf *recall_leaf(struct stacks *stacks, struct leaf_key key)
{
	__auto_type slot = cache_slot(&stacks->leaves, &key);

	if (likely(cache_holds(slot, &key) && slot->value.last_batch >= stacks->batch))
		return &slot->value;
	return NULL;
}

static const struct leaf *add_leaf(struct stacks *stacks, struct raw_stack raw, struct leaf_key key)
{
	__auto_type slot = cache_slot(&stacks->leaves, &key);
	struct frame frames[LEAF_WORDS] = {};
	struct builder builder = { .names = stacks->names, .next = frames };

	add_leaf_words(&builder, raw.words,
		       (struct fpsample_words){ .at = raw.words + LEAF_WORDS,
						.end = raw.words + raw.kernel_count });
	slot->key = key;
	slot->value = (struct leaf){ event_new_id(), frames[0].symbol, frames[1].symbol,
				     last_batch_of(stacks, &builder) };
	return &slot->value;
}

static inline const struct stack *join(struct stacks *stacks, struct leaf_key key,
				       const struct leaf *leaf, const struct known_stack *callers)
{
	struct frame *first = callers->frames;
	u32 depth = callers->depth + 1;

	if (leaf->caller) {
		*--first = (struct frame){ key.link, leaf->caller };
		depth++;
	}
	*--first = (struct frame){ key.pc, leaf->function };
	stacks->found = (struct stack){ leaf->stack_id, depth, first, callers->id, callers->depth };
	return &stacks->found;
}

static __noinline const struct stack *join_any_leaf(struct stacks *stacks, struct raw_stack raw,
						    const struct known_stack *callers)
{
	const struct leaf_key key = key_of(raw, callers);

	return join(stacks, key, recall_leaf(stacks, key) ?: add_leaf(stacks, raw, key), callers);
}

static __noinline const struct stack *find_any(struct stacks *stacks, struct raw_stack raw, s32 pid,
					       u64 time_ns)
{
	struct address_space *space =
		user_of(raw) ? spaces_find(stacks->spaces, pid, time_ns) : NULL;
	const struct known_stack *known;

	if (raw.kernel_count >= LEAF_WORDS)
		return join_any_leaf(stacks, raw,
				     find_known(stacks, without_inner(raw, LEAF_WORDS), space));
	known = find_known(stacks, raw, space);
	stacks->found =
		(struct stack){ .id = known->id, .depth = known->depth, .frames = known->frames };
	return &stacks->found;
}

/* As find_any(), but a kernel stack that is known makes no call. */
const struct stack *stacks_find(struct stacks *stacks, struct raw_stack raw, s32 pid, u64 time_ns)
{
	const struct known_stack *callers = NULL;
	const struct leaf *leaf;

	if (likely(raw.count == raw.kernel_count && raw.count >= LEAF_WORDS))
		callers = recall(stacks, without_inner(raw, LEAF_WORDS), 0);
	if (!callers)
		return find_any(stacks, raw, pid, time_ns);
	leaf = recall_leaf(stacks, key_of(raw, callers));
	if (!leaf)
		return join_any_leaf(stacks, raw, callers);
	return join(stacks, key_of(raw, callers), leaf, callers);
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
	known->stack = stack_new(known->frames, next - known->frames);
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
