// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/charge.h"

#include "base/memory.h"
#include "base/text.h"

/* The index of the innermost frame from @first on that has @role, or the stack's depth. */
static u32 find_role(const struct stack *stack, u32 first, enum function_role role)
{
	while (first < stack->depth && stack->frames[first].symbol->function->role != role)
		first++;
	return first;
}

/* Helpers that every caller goes through say nothing about which one it was. */
static void drop_innermost(struct stack *stack, enum function_role role)
{
	while (stack->depth > 1 && stack->frames->symbol->function->role == role) {
		stack->frames++;
		stack->depth--;
	}
}

static void drop_interrupted(struct stack *stack)
{
	u32 softirq = find_role(stack, 0, ROLE_SOFTIRQ);

	/* Other tools mark no boundary, but show the interrupt's entry. */
	stack->depth = min(find_role(stack, softirq, ROLE_EXCEPTION),
			   find_role(stack, softirq, ROLE_IRQ_ENTRY) + 1);
}

static struct stack marker_stack(struct frame markers[2], const char *outer, const char *inner)
{
	u32 depth = 0;

	if (inner)
		markers[depth++] = (struct frame){ .symbol = symbol_for_marker(inner) };
	markers[depth++] = (struct frame){ .symbol = symbol_for_marker(outer) };
	return (struct stack){ .depth = depth, .frames = markers };
}

struct stack charge_frames(const struct charge_options *options, const struct sample *sample,
			   struct frame markers[2])
{
	struct stack shown = { .depth = sample->stack->depth, .frames = sample->stack->frames };

	/* The stack is that of whatever the handler interrupted. */
	if (sample->context == CONTEXT_HARDIRQ && (sample->late_ns || !shown.depth)) {
		char *irq __free = NULL;

		if (sample->irq_name)
			irq = xasprintf("[irq/%u:%s]", sample->irq, sample->irq_name);
		return marker_stack(markers, MARKER_HARDIRQ, irq);
	}
	if (!shown.depth)
		return marker_stack(markers,
				    sample->context == CONTEXT_USER ? MARKER_USER : MARKER_NO_STACK,
				    NULL);

	if (sample->context == CONTEXT_SOFTIRQ && !options->interrupted)
		drop_interrupted(&shown);
	if (sample->flags & SAMPLE_MASKED)
		drop_innermost(&shown, ROLE_UNMASK);
	if (sample->context >= CONTEXT_SLEEPING)
		drop_innermost(&shown, ROLE_SCHEDULER);
	return shown;
}

static const char *kworker_name(const char *name, const struct stack *stack)
{
	u32 worker = find_role(stack, 0, ROLE_WORKER);
	char *with_work __free = NULL;

	if (worker && worker < stack->depth)
		with_work =
			xasprintf("%s:%s", name, stack->frames[worker - 1].symbol->function->name);
	return text_intern(with_work ?: name);
}

/* The length of "ksoftirqd" in "ksoftirqd/3", and of any other name whole. */
static size_t length_without_cpu(const char *name)
{
	const char *slash = strrchr(name, '/');

	if (slash && slash > name && slash[1] && !slash[1 + strspn(slash + 1, "0123456789")])
		return slash - name;
	return strlen(name);
}

const char *charge_task(const struct charge_options *options, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const char *name = event->task->name;

	if (sample->context == CONTEXT_HARDIRQ)
		return text_intern(MARKER_HARDIRQ);
	if (sample->context == CONTEXT_SOFTIRQ && !options->interrupted &&
	    !text_starts_with(name, "ksoftirqd"))
		return text_intern("[softirq]");
	if (text_starts_with(name, "kworker/"))
		return kworker_name(options->threads ? name : "kworker", sample->stack);
	return text_intern_length(name, options->threads ? strlen(name) : length_without_cpu(name));
}
