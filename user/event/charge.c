// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/charge.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"

/* The index of the innermost frame from @first on that has @role, or the stack's depth. */
static u32 find_role(const struct stack *stack, u32 first, enum function_role role)
{
	while (first < stack->depth && stack->frames[first].symbol->function->role != role)
		first++;
	return first;
}

/*
 * Helpers that every caller goes through say nothing about which one it was. Nor does what is
 * inlined into them.
 */
static void drop_innermost(struct stack *stack, enum function_role role)
{
	u32 dropped = 0;

	for (u32 i = 0; i + 1 < stack->depth; i++) {
		const struct function *function = stack->frames[i].symbol->function;

		if (function->role == role)
			dropped = i + 1;
		else if (!function->is_inlined)
			break;
	}
	stack->frames += dropped;
	stack->depth -= dropped;
}

static void drop_interrupted(struct stack *stack)
{
	u32 softirq = find_role(stack, 0, ROLE_SOFTIRQ);

	/* Other tools mark no boundary, but show the interrupt's entry. */
	stack->depth = min(find_role(stack, softirq, ROLE_EXCEPTION),
			   find_role(stack, softirq, ROLE_IRQ_ENTRY) + 1);
}

static struct stack marker_stack(struct frame markers[2], const char *outer,
				 const struct symbol *inner)
{
	u32 depth = 0;

	if (inner)
		markers[depth++] = (struct frame){ .symbol = inner };
	markers[depth++] = (struct frame){ .symbol = symbol_for_marker(outer) };
	return (struct stack){ .depth = depth, .frames = markers };
}

/* Older recordings name a handler beside the stack of whatever it interrupted. */
static bool lacks_handler_stack(const struct sample *sample)
{
	const struct stack *stack = sample->stack;

	return sample->irq_name &&
	       !(stack->depth &&
		 !strcmp(stack->frames[stack->depth - 1].symbol->name, MARKER_HARDIRQ));
}

struct stack charge_frames(const struct charge_options *options, const struct sample *sample,
			   struct frame markers[2])
{
	struct stack shown = { .depth = sample->stack->depth, .frames = sample->stack->frames };

	if (lacks_handler_stack(sample))
		return marker_stack(markers, MARKER_HARDIRQ,
				    symbol_for_irq(sample->irq, sample->irq_name));
	if (!shown.depth && sample->context == CONTEXT_HARDIRQ)
		return marker_stack(markers, MARKER_HARDIRQ, NULL);
	if (!shown.depth)
		return marker_stack(markers,
				    sample->context == CONTEXT_USER ? MARKER_USER : MARKER_NO_STACK,
				    NULL);

	if (sample->context == CONTEXT_SOFTIRQ && !options->interrupted)
		drop_interrupted(&shown);
	if (sample->flags & SAMPLE_MASKED)
		drop_innermost(&shown, ROLE_UNMASK);
	if (context_is_wait(sample->context))
		drop_innermost(&shown, ROLE_SCHEDULER);
	return shown;
}

static char *kworker_name(const char *name, const struct stack *stack)
{
	u32 worker = find_role(stack, 0, ROLE_WORKER);

	for (u32 i = worker; worker < stack->depth && i--;)
		if (!stack->frames[i].symbol->is_inlined)
			return xasprintf("%s:%s", name, stack->frames[i].symbol->function->name);
	return xstrdup(name);
}

/* The length of "ksoftirqd" in "ksoftirqd/3", and of any other name whole. */
static size_t length_without_cpu(const char *name)
{
	const char *slash = strrchr(name, '/');

	if (slash && slash > name && slash[1] && !slash[1 + strspn(slash + 1, "0123456789")])
		return slash - name;
	return strlen(name);
}

static const struct value *task_name(const struct charge_options *options,
				     const struct event *event)
{
	const char *name = event->task->name;
	char *shown __free = NULL;

	if (text_starts_with(name, "kworker/")) {
		shown = kworker_name(options->threads ? name : "kworker", event->sample.stack);
	} else if (!options->threads && name[length_without_cpu(name)]) {
		shown = xstrdup(name);
		shown[length_without_cpu(name)] = '\0';
	}
	return value_get_text(shown ?: name);
}

/* What takes the time from the task, or NULL if it is the task's own. */
static const char *interrupter(const struct charge_options *options, const struct event *event)
{
	switch (event->sample.context) {
	case CONTEXT_HARDIRQ:
		return MARKER_HARDIRQ;
	case CONTEXT_UNEXPLAINED:
		return MARKER_UNEXPLAINED;
	case CONTEXT_SOFTIRQ:
		if (options->interrupted || text_starts_with(event->task->name, "ksoftirqd"))
			return NULL;
		return MARKER_SOFTIRQ;
	default:
		return NULL;
	}
}

const struct value *charge_label(const struct charge_options *options, const struct event *event,
				 enum label label)
{
	const char *marker = interrupter(options, event);
	const struct value *value = event->task->labels.of[label];

	if (marker && label_kinds[label].is_tasks_own)
		return value_get_text(marker);
	/* What a source says of such a sample is about the code that ran next. */
	if (value && event->sample.context == CONTEXT_UNEXPLAINED && label != LABEL_HOST)
		return value_get_text(MARKER_UNEXPLAINED);
	if (label == LABEL_TASK)
		return task_name(options, event);
	return value_get(value);
}

static bool shown_matches(const struct charge_options *options, const struct event *event,
			  enum label label, const char *pattern)
{
	const struct value *value __scoped(value_put) = charge_label(options, event, label);

	return label_matches(label, value, pattern);
}

static bool task_matches(const struct event *event, const char *pattern)
{
	static const struct charge_options ways[] = {
		{},
		{ .threads = true },
		{ .interrupted = true },
		{ .interrupted = true, .threads = true },
	};
	const char *name = event->task->name;

	/* "kworker" stands for each "kworker/...". */
	if (name_matches(name, pattern) ||
	    (strchr(name, '/') && !fnmatch(pattern, name, FNM_LEADING_DIR)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (shown_matches(&ways[i], event, LABEL_TASK, pattern))
			return true;
	return !*name && !strcmp(pattern, MARKER_NONE);
}

bool charge_matches(const struct charge_options *options, const struct event *event,
		    enum label label, const char *pattern)
{
	if (label == LABEL_TASK)
		return task_matches(event, pattern);
	return shown_matches(options, event, label, pattern);
}
