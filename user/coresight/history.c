// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each thread from one activation to the next. */
#include "coresight/history.h"

/* An interpreter can go from one tail call to the next for ever. Later ones are switches. */
#define MAX_TAIL_CALLS 64
/* How many callers an indirect jump is checked against. A failed search unwinds nothing. */
#define MAX_JUMP_SEARCH 1024
/* A Thumb instruction whose upper byte is this or more has a second half. */
#define T32_LONG 0xe8

const char *const gap_reason_names[GAP_REASON_COUNT] = {
	[GAP_TRACE_OFF] = "not traced",		 [GAP_NO_CODE] = "missing code",
	[GAP_OUT_OF_MAPPING] = "out of mapping", [GAP_WRONG_CODE] = "wrong code",
	[GAP_LOST_SYNC] = "lost sync",		 [GAP_OVERFLOW] = "overflow",
	[GAP_NOT_SAVED] = "not saved",
};

u32 range_step(const struct range *range, u64 address)
{
	const u8 *bytes;
	u64 size;

	if (range->isa != ISA_T32)
		return WORD_BYTES;
	bytes = mapping_bytes(range->mapping, address, &size);
	return size >= 2 && bytes[1] >= T32_LONG ? WORD_BYTES : WORD_BYTES / 2;
}

struct range range_take_head(struct range *range, u64 end)
{
	struct range head = *range;

	head.transfer = TRANSFER_NONE;
	head.count = 0;
	for (; range->start < end && range->count > 1; range->count--, head.count++)
		range->start += range_step(range, range->start);
	head.end = range->start;
	return head;
}

struct history *history_create(struct kallsyms *kallsyms, bool keep_segments,
			       struct history_observer *observer)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->places = places_create(kallsyms);
	history->keeps_segments = keep_segments;
	history->observer = observer;
	return history;
}

void history_destroy(struct history *history)
{
	places_destroy(history->places);
	free(history->activations.items);
	free(history->segments.items);
	free(history->gaps.items);
	free(history->seams.items);
	table_clear(&history->threads);
	table_clear(&history->shared);
	arena_clear(&history->arena);
	free(history);
}

static struct activation *new_activation(struct history *history, const struct symbol *function)
{
	struct activation *activation = arena_alloc(&history->arena, sizeof(*activation));

	activation->function = function;
	activation->thread = history->thread;
	activation->user = history->user;
	*vector_add(&history->activations) = activation;
	return activation;
}

static struct activation *new_child(struct history *history, struct activation *parent,
				    enum link link, const struct symbol *function)
{
	u64 return_address = link < LINK_TAIL_CALL ? history->thread->next_address : 0;
	u64 key[] = { (uintptr_t)parent, (uintptr_t)function, return_address, link };
	struct activation *own = NULL, **child = &own, *last = parent->last_child;

	if (last && last->function == function && last->return_address == return_address &&
	    last->link == link)
		return last;
	if (!history->keeps_segments)
		child = table_intern(&history->shared, key, sizeof(key), sizeof(own), NULL);
	if (!*child) {
		*child = new_activation(history, function);
		(*child)->parent = parent;
		(*child)->link = link;
		(*child)->return_address = return_address;
		if (link >= LINK_TAIL_CALL)
			(*child)->tail_calls = parent->tail_calls + (link == LINK_TAIL_CALL);
	}
	if (!history->keeps_segments)
		parent->last_child = *child;
	return *child;
}

static struct activation *new_root(struct history *history, const struct symbol *function,
				   struct seam seam)
{
	seam.after = new_activation(history, function);
	*vector_add(&history->seams) = seam;
	return seam.after;
}

static void expect_resumption(struct thread *thread, struct activation *activation, u64 address)
{
	struct resumption *all = thread->resumptions;

	if (!activation)
		return;
	if (thread->nr_resumptions == MAX_RESUMPTIONS)
		memmove(all, all + 1, --thread->nr_resumptions * sizeof(*all));
	all[thread->nr_resumptions++] = (struct resumption){ activation, address };
}

static struct activation *take_resumption(struct thread *thread, u64 address)
{
	for (u32 i = thread->nr_resumptions; i--;) {
		if (thread->resumptions[i].address == address) {
			thread->nr_resumptions = i;
			return thread->resumptions[i].activation;
		}
	}
	return NULL;
}

static bool is_entry(const struct place *place, u64 address)
{
	return place->has_entry && place->symbol->start == address;
}

/* The handler that @activation runs under or, with none, the outermost of its callers. */
static struct activation *find_handler(struct activation *activation)
{
	while (activation->parent && activation->link != LINK_EXCEPTION)
		activation = activation->parent;
	return activation;
}

/* A return from what was running when the trace began shows who had called it. */
static struct activation *add_caller(struct history *history, struct activation *root,
				     enum link link, const struct symbol *function, u64 address)
{
	root->parent = new_activation(history, function);
	root->link = link;
	root->return_address = address;
	return root->parent;
}

/* The nearest caller that waits at @address or, failing that, anywhere in @function. */
static struct activation *find_caller(struct activation *callee, const struct symbol *function,
				      u64 address, size_t limit)
{
	while (limit--) {
		callee = activation_entered(callee);
		if (!callee->parent || callee->link == LINK_EXCEPTION)
			break;
		if (callee->return_address == address || callee->parent->function == function)
			return callee->parent;
		callee = callee->parent;
	}
	return NULL;
}

static struct activation *follow_return(struct history *history, const struct symbol *function,
					u64 address)
{
	struct activation *current = history->thread->current;
	struct activation *entered = activation_entered(current), *caller;

	if (!entered->parent)
		return add_caller(history, entered, LINK_CALL, function, address);
	caller = find_caller(current, function, address, SIZE_MAX);
	if (caller)
		return caller;
	/* No caller fits, so the stack was switched. */
	return new_root(history, function, (struct seam){ .anchor = entered, .rise = 1 });
}

static struct activation *follow_exception_return(struct history *history,
						  const struct symbol *function, u64 address)
{
	struct thread *thread = history->thread;
	struct activation *handler = find_handler(thread->current);
	struct activation *interrupted = handler->parent, *resumed;

	/* A handler may restart a system call, step over an instruction or go to a fixup. */
	if (interrupted && (address - handler->return_address + WORD_BYTES <= 2 * WORD_BYTES ||
			    interrupted->function == function))
		return interrupted;

	/* It may also deliver a signal, and come back to the interrupted code after that. */
	resumed = take_resumption(thread, address);
	if (resumed)
		return resumed;
	expect_resumption(thread, interrupted, handler->return_address);
	if (!interrupted && handler == activation_entered(thread->current))
		return add_caller(history, handler, LINK_EXCEPTION, function, address);
	return new_root(history, function, (struct seam){ .anchor = handler, .rise = 1 });
}

static struct activation *switch_to(struct history *history, const struct symbol *function)
{
	struct activation *from = history->thread->current;

	if (from->link == LINK_SWITCH)
		from = from->parent;
	return from->function == function ? from : new_child(history, from, LINK_SWITCH, function);
}

static struct activation *tail_call(struct history *history, const struct symbol *function)
{
	struct activation *current = history->thread->current;

	if (current->tail_calls == MAX_TAIL_CALLS)
		return switch_to(history, function);
	return new_child(history, current, LINK_TAIL_CALL, function);
}

/* longjmp() and the unwinder of C++ return by a jump. NULL if this is no such jump. */
static struct activation *follow_long_jump(struct history *history, const struct place *place,
					   u64 address)
{
	struct activation *current = history->thread->current, *outermost;
	const struct symbol *function = place->symbol;
	struct activation *caller = find_caller(current, function, address, MAX_JUMP_SEARCH);

	if (caller || !place->follows_call || function->kind == SYMBOL_ADDRESS ||
	    function->function == current->function->function)
		return caller;
	/* It lands after a call to setjmp(), in a caller from before the trace. */
	outermost = find_handler(current);
	return outermost->parent ? NULL : add_caller(history, outermost, LINK_CALL, function, 0);
}

static struct activation *follow_jump(struct history *history, const struct place *place,
				      u64 address)
{
	const struct thread *thread = history->thread;
	struct activation *current = thread->current, *caller = NULL;
	const struct symbol *function = place->symbol;
	bool nameless = function->kind == SYMBOL_ADDRESS;

	if (function == current->function || function == thread->place.symbol)
		return current;
	if (thread->transfer != TRANSFER_NONE && is_entry(place, address))
		return tail_call(history, function);
	/* Back from a part that the compiler moved out of the way, such as f.cold. */
	if (current->link == LINK_TAIL_CALL && current->parent->function == function)
		return current->parent;
	if (thread->transfer == TRANSFER_INDIRECT_JUMP)
		caller = follow_long_jump(history, place, address);
	if (caller)
		return caller;
	/* Where calls alone mark out functions, crossing a bound says little. */
	if (nameless && current->function->kind == SYMBOL_ADDRESS &&
	    function->image == current->function->image)
		return current;
	if (nameless && thread->transfer != TRANSFER_NONE)
		return tail_call(history, function);
	return switch_to(history, function);
}

/* What the last instruction before a gap tells about where the thread will be after it. */
static void cut_off(struct thread *thread)
{
	struct activation *entered;

	if (thread->cut_off || !thread->current)
		return;
	thread->cut_off = true;
	entered = activation_entered(thread->current);
	switch (thread->transfer) {
	case TRANSFER_JUMP:
	case TRANSFER_INDIRECT_JUMP:
	case TRANSFER_RETURN:
		expect_resumption(thread, entered->parent, entered->return_address);
		break;
	case TRANSFER_EXCEPTION_RETURN:
		entered = find_handler(entered);
		expect_resumption(thread, entered->parent, entered->return_address);
		break;
	default:
		expect_resumption(thread, thread->current, thread->next_address);
	}
}

static struct activation *follow_gap(struct history *history, const struct place *place,
				     u64 address, size_t gap)
{
	struct thread *thread = history->thread;
	struct activation *resumed = take_resumption(thread, address);
	struct seam seam = { .before = thread->current,
			     .anchor = thread->current,
			     .at_entry = is_entry(place, address),
			     .gap = gap };

	thread->cut_off = false;
	if (resumed) {
		history_count_bridged(history, gap);
		return resumed;
	}
	if (thread->transfer == TRANSFER_RETURN || thread->transfer == TRANSFER_EXCEPTION_RETURN) {
		seam.anchor = thread->transfer == TRANSFER_RETURN ?
				      activation_entered(thread->current) :
				      find_handler(thread->current);
		seam.before = seam.anchor->parent;
	}
	return new_root(history, place->symbol, seam);
}

static struct activation *follow(struct history *history, const struct place *place, u64 address)
{
	const struct thread *thread = history->thread;

	switch (thread->transfer) {
	case TRANSFER_CALL:
		return new_child(history, thread->current, LINK_CALL, place->symbol);
	case TRANSFER_EXCEPTION:
		return new_child(history, thread->current, LINK_EXCEPTION, place->symbol);
	case TRANSFER_RETURN:
		return follow_return(history, place->symbol, address);
	case TRANSFER_EXCEPTION_RETURN:
		return follow_exception_return(history, place->symbol, address);
	default:
		return follow_jump(history, place, address);
	}
}

static void begin_segment(struct history *history, struct activation *activation)
{
	history->totals.segments++;
	history->in_segment = activation;
	if (history->keeps_segments)
		*vector_add(&history->segments) = (struct segment){
			.first_instruction = history->totals.numbered_instructions + 1,
			.activation = activation,
			.gap = activation ? 0 : history->gaps.count,
		};
}

static __noinline void show(struct history *history, struct stretch stretch)
{
	stretch.segment = history->totals.segments;
	stretch.first_instruction = history->totals.numbered_instructions + 1;
	if (!history->satisfied)
		history->satisfied = !history->observer->see(history->observer, &stretch);
}

/* Returns the number of the gap that ends here, or 0. */
static size_t end_gap(struct history *history)
{
	struct history_totals *totals = &history->totals;

	if (!history->in_gap)
		return 0;
	history->in_gap = false;
	cut_off(history->thread);
	if (history->gap.reason >= GAP_LOST_SYNC)
		history->thread->nr_resumptions = 0;
	/* Every trace has to start somewhere. */
	if (!totals->segments && history->gap.reason == GAP_TRACE_OFF)
		return 0;

	begin_segment(history, NULL);
	if (history->keeps_segments)
		*vector_add(&history->gaps) = history->gap;
	if (history->observer)
		show(history, (struct stretch){ .gap = &history->gap });
	totals->numbered_instructions++;
	totals->gaps_by_reason[history->gap.reason]++;
	return ++totals->gaps;
}

/* Moves the thread to the activation that @address belongs to. */
static __noinline void arrive(struct history *history, const struct mapping *mapping, u64 address)
{
	struct thread *thread = history->thread;
	struct activation *from = thread->current;
	size_t gap = end_gap(history);
	bool linked = from && !thread->cut_off;
	bool called = linked &&
		      (thread->transfer == TRANSFER_CALL || thread->transfer == TRANSFER_EXCEPTION);
	struct place place;

	/* A call to the next instruction only reads the PC. */
	if (thread->transfer == TRANSFER_CALL && address == thread->next_address && linked) {
		thread->transfer = TRANSFER_NONE;
		called = false;
	}
	place = places_find(history->places, mapping, address, called);
	history->totals.tasks += !from;
	thread->current = linked ? follow(history, &place, address) :
				   follow_gap(history, &place, address, gap);
	thread->place = place;
	thread->transfer = TRANSFER_NONE;
	if (thread->current != from)
		history->in_segment = false;
}

static void execute(struct history *history, const struct range *range)
{
	struct thread *thread = history->thread;

	if (!history->in_segment)
		begin_segment(history, thread->current);
	if (history->observer)
		show(history,
		     (struct stretch){ .function = thread->place.symbol, .range = *range });
	thread->current->instructions += range->count;
	thread->next_address = range->end;
	thread->transfer = range->transfer;
	history->totals.numbered_instructions += range->count;
}

/* Assembly can run off the end of one function into the next. */
static __noinline void execute_across_functions(struct history *history, struct range rest)
{
	const struct place *place = &history->thread->place;

	while (place->end > rest.start && place->end < rest.end && rest.count > 1) {
		struct range head = range_take_head(&rest, place->end);

		execute(history, &head);
		arrive(history, rest.mapping, rest.start);
	}
	execute(history, &rest);
}

void history_add_range(struct history *history, const struct range *range)
{
	const struct thread *thread = history->thread;

	if (!history->in_segment || thread->transfer >= TRANSFER_CALL ||
	    range->start < thread->place.start || range->start >= thread->place.end)
		arrive(history, range->mapping, range->start);
	if (likely(range->end <= thread->place.end))
		execute(history, range);
	else
		execute_across_functions(history, *range);
}

void history_add_exception(struct history *history, const struct mapping *mapping, u64 address)
{
	struct thread *thread = history->thread;

	if (history->in_gap || thread->cut_off || !thread->current)
		return;
	/* The branch before it took effect, though nothing has run at its target yet. */
	if (thread->transfer != TRANSFER_NONE)
		arrive(history, mapping, address);
	thread->transfer = TRANSFER_EXCEPTION;
	thread->next_address = address;
}

void history_add_gap(struct history *history, struct gap gap)
{
	if (!history->in_gap || gap.reason > history->gap.reason)
		history->gap = gap;
	history->in_gap = true;
	history->in_segment = false;
	cut_off(history->thread);
	if (gap.reason >= GAP_LOST_SYNC)
		history->thread->nr_resumptions = 0;
}

void history_set_context(struct history *history, const struct task *task, bool user)
{
	struct thread *thread = history->thread;

	history->user = user;
	if (thread && thread->task == task)
		return;
	thread = table_intern(&history->threads, &task->tid, sizeof(task->tid), sizeof(*thread),
			      NULL);
	thread->task = task;
	history->thread = thread;
	history->in_segment = false;
}

void history_end(struct history *history)
{
	/* And to end somewhere. */
	if (history->gap.reason != GAP_TRACE_OFF)
		end_gap(history);
}
