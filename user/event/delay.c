// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/delay.h"

#include "base/text.h"

const char *const cause_names[CAUSE_COUNT] = {
	[CAUSE_UNEXPLAINED] = "unexplained",
	[CAUSE_MASKED] = "masked",
	[CAUSE_HARDIRQ] = "hardirq",
	[CAUSE_SOFTIRQ] = "softirq",
	[CAUSE_PREEMPT_OFF] = "preempt-off",
	[CAUSE_OTHER_TASK] = "other-task",
	[CAUSE_LOCK] = "lock",
	[CAUSE_THROTTLED] = "throttled",
	[CAUSE_IDLE_EXIT] = "idle-exit",
	[CAUSE_SCHEDULER] = "scheduler",
};

const char *const start_names[START_COUNT] = {
	[START_WAKE_UP] = "wake-up",
	[START_TIMER] = "timer",
	[START_LOCK] = "lock",
	[START_PREEMPTION] = "preemption",
};

const char *const lock_type_names[LOCK_TYPE_COUNT] = {
	[LOCK_NONE] = "lock",
	[LOCK_SPINLOCK] = "spinlock",
	[LOCK_RWLOCK] = "rwlock",
	[LOCK_MUTEX] = "mutex",
	[LOCK_RT_MUTEX] = "rt-mutex",
	[LOCK_RWSEM_READ] = "rwsem-read",
	[LOCK_RWSEM_WRITE] = "rwsem-write",
	[LOCK_PERCPU_RWSEM] = "percpu-rwsem",
	[LOCK_SEMAPHORE] = "semaphore",
	[LOCK_FUTEX] = "futex",
	[LOCK_FUTEX_LOCK] = "futex-lock",
};

const char *const doing_names[DOING_COUNT] = {
	[DOING_UNKNOWN] = "unknown",   [DOING_RUNNING] = "running", [DOING_ASLEEP] = "asleep",
	[DOING_RUNNABLE] = "runnable", [DOING_WAITING] = "waiting",
};

struct actor *draft_add_actor(struct delay_draft *draft, const struct task *task,
			      const struct stack *stack)
{
	u32 index = draft->nr_actors++, depth = min(stack->depth, (u32)DELAY_MAX_FRAMES);
	size_t length = strnlen(task->name, sizeof(*draft->names) - 1);

	*(char *)mempcpy(draft->names[index], task->name, length) = '\0';
	if (depth)
		memcpy(draft->frames[index], stack->frames, depth * sizeof(*stack->frames));
	draft->actors[index] = (struct actor){
		.task = { task->id, task->pid, task->tid, draft->names[index], {} },
		.stack = stack_new(draft->frames[index], depth),
		.priority = PRIORITY_NONE,
	};
	return &draft->actors[index];
}

void draft_add_marker(struct delay_draft *draft, const char *name)
{
	u32 index = draft->nr_actors - 1;
	struct stack *stack = &draft->actors[index].stack;

	if (stack->depth < DELAY_MAX_FRAMES)
		draft->frames[index][stack->depth++] =
			(struct frame){ .symbol = symbol_for_marker(name) };
}

struct actor actor_copy(const struct actor *actor)
{
	struct actor copy = *actor;

	copy.task.name = text_clean(xstrdup(actor->task.name));
	copy.stack.frames =
		xduplicate(actor->stack.frames, actor->stack.depth * sizeof(struct frame));
	return copy;
}

void actor_free(const struct actor *copy)
{
	free((void *)copy->task.name);
	free((void *)copy->stack.frames);
}

static const struct actor *copy_actors(const struct actor *actors, size_t count)
{
	struct actor *copies = xcalloc(count, sizeof(*copies));

	for (size_t i = 0; i < count; i++)
		copies[i] = actor_copy(&actors[i]);
	return copies;
}

static void free_actors(const struct actor *copies, size_t count)
{
	for (size_t i = 0; i < count; i++)
		actor_free(&copies[i]);
	free((void *)copies);
}

struct delay delay_copy(const struct delay *delay)
{
	struct delay_part *parts = xduplicate(delay->parts, delay->nr_parts * sizeof(*parts));
	struct delay copy = *delay;

	for (u32 i = 0; i < delay->nr_parts; i++)
		parts[i].chain = copy_actors(parts[i].chain, parts[i].chain_length);
	copy.parts = parts;
	copy.waker = delay->waker ? copy_actors(delay->waker, 1) : NULL;
	return copy;
}

void delay_free(const struct delay *copy)
{
	for (u32 i = 0; i < copy->nr_parts; i++)
		free_actors(copy->parts[i].chain, copy->parts[i].chain_length);
	free((void *)copy->parts);
	free_actors(copy->waker, copy->waker ? 1 : 0);
}

const struct function *actor_function(const struct actor *actor)
{
	const struct stack *stack = &actor->stack;

	for (u32 i = 0; i < stack->depth; i++)
		if (stack->frames[i].symbol->kind != SYMBOL_MARKER)
			return stack->frames[i].symbol->function;
	return stack->depth ? stack->frames->symbol->function : NULL;
}

/* Every program's futexes are waited on in these. */
static bool is_runtime_library(const char *name)
{
	return text_starts_with(name, "libc.") || text_starts_with(name, "libpthread") ||
	       text_starts_with(name, "libstdc++") || text_starts_with(name, "ld-musl");
}

static const struct function *taker_of(const struct stack *stack, bool is_futex)
{
	for (u32 i = 0; i < stack->depth; i++) {
		const struct function *function = stack->frames[i].symbol->function;

		if (function->kind == SYMBOL_MARKER)
			continue;
		if (!is_futex || (function->is_user && !is_runtime_library(function->module)))
			return function;
	}
	return actor_function(&(struct actor){ .stack = *stack });
}

char *lock_describe(const struct delay *delay, const struct stack *stack)
{
	const struct function *taker = taker_of(stack, lock_is_futex(delay->lock_type));
	char *code __free = NULL;

	if (delay->lock_name)
		return xstrdup(delay->lock_name);
	if (!taker)
		return xstrdup(MARKER_UNKNOWN);
	code = function_describe(taker);
	return xasprintf("taken in %s", code);
}
