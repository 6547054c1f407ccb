// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/event.h"

#include "base/cache.h"

const char *const context_names[CONTEXT_COUNT] = {
	[CONTEXT_USER] = "user",
	[CONTEXT_TASK] = "task",
	[CONTEXT_SOFTIRQ] = "softirq",
	[CONTEXT_IDLE] = "idle",
	[CONTEXT_HARDIRQ] = "hardirq",
	[CONTEXT_SLEEPING] = "sleeping",
	[CONTEXT_UNINTERRUPTIBLE] = "uninterruptible",
	[CONTEXT_RUNNABLE] = "runnable",
	[CONTEXT_UNEXPLAINED] = "unexplained",
	[CONTEXT_GUEST] = "guest",
	[CONTEXT_UNKNOWN] = "unknown",
};

u32 stack_find_user(const struct stack *stack)
{
	u32 index = 0;

	while (index < stack->depth && !stack->frames[index].symbol->function->is_user)
		index++;
	return index;
}

static bool holds_exact_pc(const struct stack *stack, u32 index)
{
	const struct symbol *symbol = stack->frames[index].symbol;
	const struct function *inner;

	while (index && stack->frames[index - 1].symbol->is_inlined)
		index--;
	if (!index)
		return true;
	inner = stack->frames[index - 1].symbol->function;
	if (inner->role == ROLE_EXCEPTION || inner->role == ROLE_SIGNAL)
		return true;
	/* Other tools give the instruction after the system call, like a return address. */
	return image_is_program(symbol->image) && !inner->is_user &&
	       stack_find_user(stack) == index;
}

u64 stack_instruction(const struct stack *stack, u32 index)
{
	const struct frame *frame = &stack->frames[index];

	if (frame->address < frame->symbol->start + INSTRUCTION_BYTES ||
	    holds_exact_pc(stack, index))
		return frame->address;
	return frame->address - INSTRUCTION_BYTES;
}

struct task task_relabel(const struct task *task, enum label label, const struct value *value)
{
	const struct relabelling {
		u64 task_id, label, value_id;
	} key = { task->id, label, value ? value->id : 0 };
	static CACHE(struct relabelling, u64, 10) ids;
	__auto_type slot = cache_slot(&ids, &key);
	struct task changed = *task;

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = event_new_id();
	}
	changed.id = slot->value;
	changed.labels.of[label] = value;
	return changed;
}

void loss_add(struct loss *sum, const struct loss *loss)
{
	sum->full += loss->full;
	sum->missed += loss->missed;
	sum->throttled += loss->throttled;
	sum->events += loss->events;
	sum->storm += loss->storm;
	sum->filtered += loss->filtered;
}
