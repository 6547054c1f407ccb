// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/actors.h"

#include <fnmatch.h>

#include "base/append.h"
#include "base/text.h"

/* A lock's entry point is among so many innermost frames of a program that sleeps in it. */
#define USER_LOCK_FRAMES 3

enum trait {
	TRAIT_NONE,
	TRAIT_HELPER,	/* only takes or drops a lock, or wakes a task, for its caller */
	TRAIT_IRQ_EXIT, /* runs after the handlers, when the kernel no longer counts the interrupt */
	TRAIT_FUTEX,	/* the system call */
	TRAIT_USER_LOCK, /* a program's function that waits for a lock */
};

static const char *const helpers[] = { "__traceiter_*",
				       "trace_contention_*",
				       "*mutex_lock*",
				       "*mutex_unlock*",
				       "*mutex_slow*",
				       "rt_mutex_*",
				       "rt_*lock",
				       "rtlock_*",
				       "rwsem_*",
				       "*rwbase_*",
				       "down",
				       "down_*",
				       "__down*",
				       "___down*",
				       "up",
				       "up_*",
				       "*percpu_down_*",
				       "percpu_rwsem_*",
				       "_raw_*",
				       "do_raw_*",
				       "queued_*_slowpath",
				       "raw_spin_rq_*",
				       "try_to_wake_up",
				       "wake_up_*",
				       "__wake_up*",
				       "*_wake_function",
				       "pollwake",
				       "complete",
				       "complete_all",
				       "swake_up_*",
				       "*cond_resched",
				       NULL };
static const char *const user_locks[] = { "*pthread_mutex_*lock*", "*pthread_rwlock_*lock*",
					  "__lll_lock_wait*", "*lock_contended*", NULL };

static bool is_one_of(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

static enum trait judge(const struct function *function)
{
	if (function->is_user)
		return is_one_of(function->name, user_locks) ? TRAIT_USER_LOCK : TRAIT_NONE;
	if (function->role == ROLE_SYSCALL && strstr(function->name, "sys_futex"))
		return TRAIT_FUTEX;
	if (strstr(function->name, "irq_exit") && !strcmp(function->module, KERNEL_IMAGE))
		return TRAIT_IRQ_EXIT;
	if (function->role == ROLE_SCHEDULER || function->role == ROLE_UNMASK)
		return TRAIT_HELPER;
	/* A driver may call its own functions anything. */
	if (!strcmp(function->module, KERNEL_IMAGE) && is_one_of(function->name, helpers))
		return TRAIT_HELPER;
	return TRAIT_NONE;
}

static enum trait trait_of(struct actors *actors, const struct frame *frame)
{
	const u64 key = frame->symbol->function->id + UINT64_C(1);
	__auto_type slot = cache_slot(&actors->traits, &key);

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = judge(frame->symbol->function);
	}
	return slot->value;
}

static bool has_trait(struct actors *actors, const struct stack *stack, enum trait trait)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (trait_of(actors, &stack->frames[i]) == trait)
			return true;
	return false;
}

static u32 find_irq_entry(const struct stack *stack)
{
	u32 index = 0;

	while (index < stack->depth &&
	       stack->frames[index].symbol->function->role != ROLE_IRQ_ENTRY)
		index++;
	return index;
}

/* Never the last, so that something is left to show. */
static void drop_frames(struct stack *stack, u32 count)
{
	if (count >= stack->depth)
		return;
	stack->frames += count;
	stack->depth -= count;
}

static void drop_helpers(struct actors *actors, struct stack *stack)
{
	while (stack->depth > 1 && trait_of(actors, stack->frames) == TRAIT_HELPER)
		drop_frames(stack, 1);
}

/* It holds until the next stack is named. */
static struct stack name_stack(struct actors *actors, s32 pid, struct kept_stack kept, u64 time_ns)
{
	struct raw_stack raw = history_stack(actors->history, kept);

	return raw.count ? *stacks_find(actors->stacks, raw, pid, time_ns) : (struct stack){};
}

static struct actor *add(struct actors *actors, const struct fpsample_task *task,
			 const struct stack *stack)
{
	return draft_add_actor(&actors->draft,
			       &threads_find_undescribed(actors->threads, task)->task, stack);
}

static struct actor *add_unnamed(struct actors *actors, const char *name, const struct stack *stack)
{
	struct fpsample_task task = { FPSAMPLE_NO_PID, FPSAMPLE_NO_PID, "" };

	strncpy(task.comm, name, sizeof(task.comm) - 1);
	return add(actors, &task, stack);
}

struct actor *actors_add_nobody(struct actors *actors, const char *marker)
{
	struct actor *actor = add_unnamed(actors, "", &(struct stack){});

	if (marker)
		draft_add_marker(&actors->draft, marker);
	return actor;
}

/* Leaves what the thread itself was at: not the interrupt that preempted it, nor a futex's inside. */
static struct actor *add_thread(struct actors *actors, const struct fpsample_task *task,
				struct stack stack)
{
	drop_frames(&stack, find_irq_entry(&stack) + 1);
	if (stack.depth && stack.frames->symbol->function->role == ROLE_EXCEPTION)
		drop_frames(&stack, 1);
	if (has_trait(actors, &stack, TRAIT_FUTEX))
		drop_frames(&stack, stack_find_user(&stack));
	drop_helpers(actors, &stack);
	return add(actors, task, &stack);
}

struct actor *actors_add_thread(struct actors *actors, const struct fpsample_task *task,
				struct kept_stack stack, u64 time_ns)
{
	return add_thread(actors, task, name_stack(actors, task->pid, stack, time_ns));
}

/* Where in the function it was is not known. */
static struct stack stack_of_function(struct actors *actors, u64 address, struct frame *frame)
{
	if (!address)
		return (struct stack){};
	*frame = (struct frame){ .symbol = names_find(actors->stacks->names, address)->symbol ?:
						   symbol_for_address(address, NULL) };
	return (struct stack){ .depth = 1, .frames = frame };
}

/* @stack is what was seen inside the handler, and may be empty. */
static struct actor *add_hardirq(struct actors *actors, const struct moment *moment,
				 struct stack stack)
{
	const struct handler *handler = moment->handler;
	const bool is_ipi = handler && *handler->ipi;
	struct actor *actor;
	struct frame frame;

	if (!stack.depth && (moment->callback || (handler && !is_ipi)))
		stack = stack_of_function(actors, moment->callback ?: handler->function, &frame);
	actor = add_unnamed(actors, MARKER_HARDIRQ, &stack);
	if (is_ipi) {
		char *name __free = xasprintf(MARKER_IPI "%s]", handler->ipi);

		draft_add_marker(&actors->draft, name);
	}
	if (handler)
		draft_add_marker(&actors->draft,
				 symbol_for_irq(handler->irq.number, handler->irq.name)->name);
	draft_add_marker(&actors->draft, MARKER_HARDIRQ);
	return actor;
}

static bool serves_softirqs(const char *name)
{
	return text_starts_with(name, "ksoftirqd/") || text_starts_with(name, "ktimers/") ||
	       text_starts_with(name, "irq/");
}

static struct actor *add_softirq(struct actors *actors, const struct moment *moment,
				 struct stack stack)
{
	/* As in /proc/softirqs. The kernel takes no new ones. */
	static const char *const vectors[] = { "HI",	   "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					       "IRQ_POLL", "TASKLET", "SCHED",	"HRTIMER", "RCU" };
	char *marker __free = xasprintf(MARKER_VECTOR "%s]", moment->vector < ARRAY_SIZE(vectors) ?
								     vectors[moment->vector] :
								     "unknown");
	struct actor *actor;
	struct frame frame;

	for (u32 i = 0; i < stack.depth; i++)
		if (stack.frames[i].symbol->function->role == ROLE_SOFTIRQ)
			stack.depth = i + 1;
	if (!stack.depth)
		stack = stack_of_function(actors, moment->callback, &frame);
	if (serves_softirqs(moment->task.comm)) {
		actor = add(actors, &moment->task, &stack);
		actor->priority = moment->priority;
	} else {
		actor = add_unnamed(actors, MARKER_SOFTIRQ, &stack);
	}
	draft_add_marker(&actors->draft, marker);
	return actor;
}

struct actor *actors_add_maker(struct actors *actors, const struct moment *step)
{
	struct stack stack = name_stack(actors, step->task.pid, step->stack, step->time_ns);
	struct actor *actor;

	if (step->level == LEVEL_TASK && !has_trait(actors, &stack, TRAIT_IRQ_EXIT)) {
		actor = add_thread(actors, &step->task, stack);
		actor->priority = step->priority;
		return actor;
	}
	drop_helpers(actors, &stack);
	stack.depth = min(stack.depth, find_irq_entry(&stack) + 1);
	return step->level == LEVEL_SOFTIRQ ? add_softirq(actors, step, stack) :
					      add_hardirq(actors, step, stack);
}

struct actor *actors_add_culprit(struct actors *actors, const struct item *item)
{
	const struct moment *culprit = &item->culprit;
	struct stack stack;
	struct actor *actor;

	if (!item->has_culprit)
		return actors_add_nobody(actors, item->marker);
	if (culprit->level == LEVEL_HARDIRQ || item->cause == CAUSE_HARDIRQ)
		return add_hardirq(actors, culprit, (struct stack){});
	stack = name_stack(actors, culprit->task.pid, item->stack, item->stack_time_ns);
	if (item->cause == CAUSE_MASKED)
		drop_helpers(actors, &stack);
	if (culprit->level == LEVEL_SOFTIRQ)
		return add_softirq(actors, culprit,
				   item->proof > PROOF_AFTERWARDS ? stack : (struct stack){});
	if (item->stack_kind == FPSAMPLE_STEP_SWITCH)
		actor = add_thread(actors, &culprit->task, stack);
	else
		actor = add(actors, &culprit->task, &stack);
	actor->priority = culprit->host_tid ? culprit->priority : PRIORITY_NONE;
	actor->doing = DOING_RUNNING;
	actor->is_nearby = item->proof < PROOF_SEEN && stack.depth;
	return actor;
}

bool actors_is_user_lock(struct actors *actors, s32 pid, struct kept_stack kept, u64 time_ns)
{
	struct stack stack = name_stack(actors, pid, kept, time_ns);

	drop_frames(&stack, stack_find_user(&stack));
	stack.depth = min(stack.depth, (u32)USER_LOCK_FRAMES);
	return has_trait(actors, &stack, TRAIT_USER_LOCK);
}

/* The kernel names data only if it was built with KALLSYMS_ALL, as a Pi's is. */
static const char *look_up_lock(const struct session *session, u64 address)
{
	struct fpsample_lookup lookup = { .address = address };
	char *name __free = NULL;

	if (!session || !session_look_up(session, &lookup) ||
	    address - lookup.start >= lookup.length)
		return NULL;
	append(&name, "%s", lookup.name);
	if (address != lookup.start)
		append(&name, "+0x%" PRIx64, (u64)(address - lookup.start));
	if (*lookup.module)
		append(&name, " [%s]", lookup.module);
	return text_intern(name);
}

const char *actors_lock_name(struct actors *actors, u64 address)
{
	__auto_type slot = cache_slot(&actors->locks, &address);

	if (!cache_holds(slot, &address)) {
		slot->key = address;
		slot->value = look_up_lock(actors->stacks->names->session, address);
	}
	return slot->value;
}

void actors_forget_locks(struct actors *actors)
{
	cache_clear(&actors->locks);
}
