// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/blame.h"

/* Until it has seen so many, what is usual is not known, and nothing passes as ordinary. */
#define MIN_SEEN 4

/* Goes through the stretches between one CPU's moments, cut to fit a span. */
struct walk {
	struct inquiry *inquiry;
	struct bill *bill;
	u32 cpu;
	u64 index, to_ns;
	struct span stretch;
	const struct moment *end;   /* which tells what ran in the stretch */
	u64 next_switch;	    /* at or after @end, once it has been looked for */
	const struct moment *start; /* may be earlier than the stretch; NULL if there is none */
	const struct moment
		*before_softirqs; /* the last handler's end on top of this task's own code */
};

static struct walk walk_begin(struct inquiry *inquiry, struct bill *bill, u32 cpu, struct span span)
{
	struct history *history = inquiry->history;
	u64 index = history_find(history, cpu, span.from_ns), oldest = history_oldest(history, cpu);
	struct span unknown = { span.from_ns, span.from_ns };

	if (index == oldest && oldest) {
		unknown.to_ns = min(span.to_ns, history_at(history, cpu, index++)->time_ns);
		if (bill)
			bill_add_note(bill, CAUSE_UNEXPLAINED, MARKER_FORGOTTEN, unknown);
	}
	return (struct walk){ .inquiry = inquiry,
			      .bill = bill,
			      .cpu = cpu,
			      .index = index,
			      .to_ns = span.to_ns,
			      .stretch = unknown,
			      .end = index ? history_at(history, cpu, index - 1) : NULL };
}

static bool walk_next(struct walk *walk)
{
	u64 from_ns = walk->stretch.to_ns;

	if (from_ns >= walk->to_ns)
		return false;
	walk->inquiry->moments++;
	walk->start = walk->end;
	if (walk->start && walk->start->kind == FPSAMPLE_STEP_SWITCH)
		walk->before_softirqs = NULL;
	else if (walk->start && walk->start->kind == FPSAMPLE_STEP_HANDLER_DONE &&
		 !(walk->start->flags & FPSAMPLE_STEP_IN_SOFTIRQ))
		walk->before_softirqs = walk->start;
	walk->end = history_at(walk->inquiry->history, walk->cpu, walk->index++);
	walk->stretch.from_ns = from_ns;
	walk->stretch.to_ns = min(max(walk->end->time_ns, from_ns), walk->to_ns);
	return true;
}

static bool is_idle(const struct moment *moment)
{
	return !moment->host_tid;
}

/* Only the kernel's way from one step to the next lies in @span, unless it took too long for that. */
static void blame_ordinary(struct bill *bill, const struct usual *usual, enum cause cause,
			   const struct moment *culprit, struct span span)
{
	u64 usual_ns = usual->seen < MIN_SEEN ? 0 : usual->ns;
	u64 until_ns = span.to_ns;

	if (span_ns(span) > ORDINARY_FACTOR * usual_ns)
		until_ns = span.from_ns + usual_ns;
	bill_add(bill, cause, culprit, (struct span){ span.from_ns, until_ns });
	if (until_ns < span.to_ns)
		bill_add_note(bill, CAUSE_UNEXPLAINED, NULL, (struct span){ until_ns, span.to_ns });
}

void blame_scheduler(struct inquiry *inquiry, struct bill *bill, struct span span)
{
	blame_ordinary(bill, &inquiry->history->leaving, CAUSE_SCHEDULER, NULL, span);
}

/* One that had to wait arrived where the code chose, and says little about the rest of the time. */
static void offer_interrupted(const struct walk *walk, struct item *item,
			      const struct moment *interrupt)
{
	item_offer(item, walk->inquiry->history, interrupt,
		   interrupt->unmask_distance ? PROOF_EDGE : PROOF_SEEN, span_ns(walk->stretch));
}

/* An interrupt at either end of the stretch shows what it interrupted. */
static void offer_stacks(const struct walk *walk, struct item *item)
{
	const struct moment *start = walk->start, *end = walk->end;

	if (end->kind == FPSAMPLE_STEP_HANDLER)
		offer_interrupted(walk, item, end);
	if (start && start->kind == FPSAMPLE_STEP_HANDLER_DONE)
		offer_interrupted(walk, item, start);
	else if (start && start->kind == FPSAMPLE_STEP_SOFTIRQ_DONE && walk->before_softirqs &&
		 end->level == LEVEL_TASK)
		offer_interrupted(walk, item, walk->before_softirqs);
	if (end->kind == FPSAMPLE_STEP_SWITCH)
		item_offer(item, walk->inquiry->history, end, PROOF_AFTERWARDS,
			   span_ns(walk->stretch));
}

static struct item *blame_runner(const struct walk *walk, enum cause cause)
{
	struct item *item = bill_add(walk->bill, cause, walk->end, walk->stretch);

	if (cause != CAUSE_HARDIRQ)
		offer_stacks(walk, item);
	return item;
}

void blame_find_stacks(struct inquiry *inquiry, struct item *item, u32 cpu, struct span span)
{
	for (struct walk walk = walk_begin(inquiry, NULL, cpu, span); walk_next(&walk);)
		if (walk.end->level == LEVEL_TASK && walk.end->host_tid == item->culprit.host_tid)
			offer_stacks(&walk, item);
}

/* The stretch ends when an interrupt is taken at last, or the CPU wakes up to take it. */
static void blame_lateness(const struct walk *walk)
{
	struct history *history = walk->inquiry->history;
	const struct moment *end = walk->end;

	if (end->kind == FPSAMPLE_STEP_IDLE_EXIT)
		bill_add(walk->bill, CAUSE_IDLE_EXIT, NULL, walk->stretch);
	else if (end->kind != FPSAMPLE_STEP_HANDLER)
		bill_add_note(walk->bill, CAUSE_UNEXPLAINED, NULL, walk->stretch);
	else if (end->unmask_distance)
		item_offer(bill_add(walk->bill, CAUSE_MASKED, end, walk->stretch), history, end,
			   PROOF_EXACT, 1);
	else if (is_idle(end) && end->level == LEVEL_TASK)
		blame_ordinary(walk->bill, &history->entry, CAUSE_IDLE_EXIT, NULL, walk->stretch);
	else
		blame_ordinary(walk->bill, &history->entry, CAUSE_HARDIRQ,
			       history_at(history, walk->cpu, walk->index), walk->stretch);
}

static bool ends_lateness(const struct moment *moment)
{
	return moment->kind == FPSAMPLE_STEP_HANDLER || moment->kind == FPSAMPLE_STEP_IDLE_EXIT;
}

static void blame_awaiting(struct walk walk, bool is_put_off)
{
	while (walk_next(&walk)) {
		u64 from_ns = walk.stretch.from_ns;

		if (walk.end->level == LEVEL_HARDIRQ) {
			blame_runner(&walk, CAUSE_HARDIRQ);
			continue;
		}
		/* A masked section can span a switch, or the end of a softirq. */
		while (!ends_lateness(walk.end) && walk_next(&walk))
			;
		walk.stretch.from_ns = from_ns;
		if (is_put_off)
			bill_add_note(walk.bill, CAUSE_UNEXPLAINED, MARKER_PUT_OFF, walk.stretch);
		else
			blame_lateness(&walk);
	}
}

void blame_interrupt(struct inquiry *inquiry, struct bill *bill, u32 cpu, struct span span)
{
	blame_awaiting(walk_begin(inquiry, bill, cpu, span), false);
}

/* When the first handler ran within @span, or its end. */
static u64 first_handler_ns(struct inquiry *inquiry, u32 cpu, struct span span)
{
	for (struct walk walk = walk_begin(inquiry, NULL, cpu, span); walk_next(&walk);)
		if (walk.end->level == LEVEL_HARDIRQ)
			return walk.stretch.from_ns;
	return span.to_ns;
}

void blame_timer(struct inquiry *inquiry, struct bill *bill, const struct moment *waker,
		 u64 latest_ns, bool is_put_off, struct span span)
{
	const struct claim softirq = { .cpu = waker->cpu, .priority = PRIORITY_NONE };
	u64 due_ns = min(max(latest_ns, span.from_ns), span.to_ns), served_ns = span.to_ns;

	/* With PREEMPT_RT most timers' interrupts only raise a softirq, which then waits its turn. */
	if (waker->level != LEVEL_HARDIRQ)
		served_ns = max(due_ns, first_handler_ns(inquiry, waker->cpu, span));
	bill_add_note(bill, CAUSE_SCHEDULER, MARKER_SLACK, (struct span){ span.from_ns, due_ns });
	blame_awaiting(walk_begin(inquiry, bill, waker->cpu, (struct span){ due_ns, served_ns }),
		       is_put_off);
	blame_queue(inquiry, bill, &softirq, (struct span){ served_ns, span.to_ns });
}

/* How a task came to the moment at which its stack was taken. */
enum way {
	WAY_UNKNOWN,
	WAY_FROM_INTERRUPT, /* straight from one, or it is in user code */
	WAY_PREEMPT_ENABLE, /* it has just turned preemption back on */
	WAY_KERNEL_CODE,
};

static enum way way_to(const struct inquiry *inquiry, const struct moment *moment)
{
	struct raw_stack raw = history_stack(inquiry->history, moment->stack);
	const struct stack *stack;
	enum way way = WAY_KERNEL_CODE;

	if (!raw.kernel_count)
		return WAY_UNKNOWN;
	raw.count = raw.kernel_count;
	stack = stacks_find(inquiry->stacks, raw, 0, 0);
	for (u32 i = 0; i < stack->depth; i++) {
		const struct function *function = stack->frames[i].symbol->function;

		if (function->role == ROLE_IRQ_ENTRY)
			return WAY_FROM_INTERRUPT;
		if (function->role == ROLE_SCHEDULER &&
		    (!strcmp(function->name, "preempt_schedule") ||
		     !strcmp(function->name, "preempt_schedule_notrace")))
			way = WAY_PREEMPT_ENABLE;
	}
	return way;
}

/* Softirqs that run long after the interrupt were held back, and so was preemption. */
static bool held_back_softirqs(const struct walk *walk)
{
	return walk->end->kind == FPSAMPLE_STEP_SOFTIRQ && walk->start &&
	       walk->start->kind == FPSAMPLE_STEP_HANDLER_DONE && walk->start->stack.kernel_count &&
	       span_ns(walk->stretch) > ORDINARY_FACTOR * (u64)walk->inquiry->history->leaving.ns;
}

/*
 * A task that is preempted on its way out of an interrupt had preemption on all along. Time between
 * two handlers then passed within one interrupt.
 */
static enum way way_of_lingering(struct walk *walk)
{
	const struct history *history = walk->inquiry->history;
	enum way way = is_idle(walk->end) ? WAY_UNKNOWN : way_to(walk->inquiry, walk->end);
	const struct moment *last;

	if (way != WAY_KERNEL_CODE || walk->end->kind == FPSAMPLE_STEP_SWITCH)
		return way;
	for (walk->next_switch = max(walk->next_switch, walk->index);; walk->next_switch++) {
		last = history_at(history, walk->cpu, walk->next_switch);
		if (last->kind == FPSAMPLE_STEP_SWITCH || last->kind == STEP_NOT_YET)
			break;
	}
	return way_to(walk->inquiry, last) == WAY_FROM_INTERRUPT ? WAY_FROM_INTERRUPT : way;
}

/* The task knew that it had to give way. If it ran on in the kernel, it could not be preempted. */
static void blame_lingering(struct walk *walk)
{
	struct history *history = walk->inquiry->history;
	enum way way = way_of_lingering(walk);

	if (way == WAY_PREEMPT_ENABLE)
		item_offer(blame_runner(walk, CAUSE_PREEMPT_OFF), history, walk->end, PROOF_EXACT,
			   span_ns(walk->stretch));
	else if (way == WAY_KERNEL_CODE || held_back_softirqs(walk))
		blame_runner(walk, CAUSE_PREEMPT_OFF);
	else
		blame_ordinary(walk->bill, &history->leaving,
			       is_idle(walk->end) ? CAUSE_IDLE_EXIT : CAUSE_SCHEDULER, NULL,
			       walk->stretch);
}

static void blame_throttling(struct bill *bill, const struct claim *claim, struct span span)
{
	const char *marker = claim->priority > 0 ? MARKER_RT_THROTTLING : MARKER_QUOTA;

	bill_add_note(bill, CAUSE_THROTTLED,
		      claim->priority == PRIORITY_DEADLINE ? MARKER_RUNTIME : marker, span);
}

static bool is_refill(const struct inquiry *inquiry, u64 callback)
{
	const struct symbol *symbol = names_find(inquiry->stacks->names, callback)->symbol;
	const char *name = symbol ? symbol->function->name : "";

	return !strcmp(name, "sched_cfs_period_timer") || !strcmp(name, "sched_cfs_slack_timer") ||
	       !strcmp(name, "dl_task_timer");
}

/* No tracepoint tells when a throttled thread is let go, but one of these timers does it. */
static u64 last_refill_ns(struct inquiry *inquiry, struct span span)
{
	u64 last_ns = 0;

	for (u32 cpu = 0; cpu < inquiry->history->nr_cpus; cpu++)
		for (struct walk walk = walk_begin(inquiry, NULL, cpu, span); walk_next(&walk);)
			if (walk.end->callback && is_refill(inquiry, walk.end->callback))
				last_ns = max(last_ns, walk.stretch.to_ns);
	return last_ns ?: span.to_ns;
}

/* What a CPU has made of a claim so far. */
struct standing {
	bool is_noticed;     /* the running task has been told to give way */
	bool is_passed_over; /* the scheduler has chosen since, and not the claimant */
	u32 last_tid;	     /* who gave way to the claimant in the end */
};

static void follow_standing(struct standing *standing, const struct walk *walk, u64 from_ns)
{
	const struct moment *start = walk->start, *end = walk->end;

	if (start && start->time_ns >= from_ns) {
		bool has_switched = start->kind == FPSAMPLE_STEP_SWITCH;

		standing->is_noticed = !has_switched && start->flags & FPSAMPLE_STEP_RESCHED;
		standing->is_passed_over |= has_switched;
		standing->is_passed_over &= !standing->is_noticed;
	}
	/* The flag is gone with no switch: the scheduler has run, and chosen the same task again. */
	if (end->kind != FPSAMPLE_STEP_SWITCH && end->kind != STEP_NOT_YET &&
	    !(end->flags & FPSAMPLE_STEP_RESCHED) && end->level == LEVEL_TASK) {
		standing->is_noticed = false;
		standing->is_passed_over = true;
	}
}

static void blame_stretch(struct walk *walk, const struct claim *claim, struct standing *standing)
{
	const struct moment *end = walk->end;
	bool is_real_time = claim->priority > 0;
	bool outranks = is_idle(end) || (is_real_time && claim->priority > end->priority);

	standing->is_passed_over &= outranks;
	if (is_real_time && standing->is_passed_over)
		blame_throttling(walk->bill, claim, walk->stretch);
	else if (end->level != LEVEL_TASK)
		blame_runner(walk, end->level == LEVEL_HARDIRQ ? CAUSE_HARDIRQ : CAUSE_SOFTIRQ);
	else if (standing->is_noticed && (outranks || end->host_tid == standing->last_tid))
		blame_lingering(walk);
	else if (!outranks)
		blame_runner(walk, CAUSE_OTHER_TASK);
	else if (ends_lateness(end) && !standing->is_passed_over)
		blame_lateness(walk); /* of the IPI that another CPU has sent */
	else
		blame_scheduler(walk->inquiry, walk->bill, walk->stretch);
}

void blame_queue(struct inquiry *inquiry, struct bill *bill, const struct claim *claim,
		 struct span span)
{
	struct standing standing = { .is_noticed = claim->is_noticed };
	struct history *history = inquiry->history;

	if (claim->is_throttled) {
		u64 refill_ns = last_refill_ns(inquiry, span);

		blame_throttling(bill, claim, (struct span){ span.from_ns, refill_ns });
		span.from_ns = refill_ns;
		standing.is_noticed = false;
	}
	if (claim->is_granted)
		standing.last_tid = history_at(history, claim->cpu,
					       history_find(history, claim->cpu, span.to_ns - 1))
					    ->host_tid;
	for (struct walk walk = walk_begin(inquiry, bill, claim->cpu, span); walk_next(&walk);) {
		follow_standing(&standing, &walk, span.from_ns);
		blame_stretch(&walk, claim, &standing);
	}
}
