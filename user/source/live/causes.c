// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/causes.h"

#define HASH_FUNCTION(key, length, hash) ((hash) = cache_index(key, length, 1U << 31))
#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

#include "base/text.h"

#define IRQ_NAME_LENGTH ((int)sizeof(((struct fpsample_irq *)NULL)->name) - 1)

/* All that is known has one form: this has that cause. */
enum subject {
	/* Of a work item and its function, since the item's memory may be used again: */
	QUEUED,
	ARMED, /* its delay */
	/* Of a CPU and a vector: */
	RAISED,
	RAISED_AGAIN, /* for the run after the next */
	/* Of a thread, which keeps its jobs when it sleeps, moves or is preempted: */
	IN_WORK,
	IN_SOFTIRQ,
	IN_CALLBACK, /* of a timer or a work item, within the softirq */
};

struct key {
	u64 subject, first, second;
};

struct fact {
	struct key key;
	const struct value *cause;
	UT_hash_handle hh;
};

static struct fact *find(const struct causes *causes, struct key key)
{
	struct fact *fact;

	HASH_FIND(hh, causes->facts, &key, sizeof(key), fact);
	return fact;
}

/* Removes the fact, and hands over its reference. NULL if there is none. */
static const struct value *withdraw(struct causes *causes, struct key key)
{
	struct fact *fact __free = find(causes, key);

	if (!fact)
		return NULL;
	HASH_DEL(causes->facts, fact);
	return fact->cause;
}

/* Takes over the reference to @cause. NULL only removes what was known. */
static void note(struct causes *causes, struct key key, const struct value *cause)
{
	struct fact *fact;

	value_put(withdraw(causes, key));
	if (!cause)
		return;
	if (HASH_COUNT(causes->facts) == CAUSES_MAX_FACTS)
		value_put(withdraw(causes, causes->facts->key));
	fact = xmalloc(sizeof(*fact));
	fact->key = key;
	fact->cause = cause;
	HASH_ADD(hh, causes->facts, key, sizeof(key), fact);
}

void causes_forget(struct causes *causes)
{
	while (causes->facts)
		note(causes, causes->facts->key, NULL);
}

/* Every CPU's idle task has tid 0. */
static struct key thread_key(enum subject subject, const struct thread *thread, u32 cpu)
{
	return (struct key){ subject, thread->host_tid, thread->host_tid ? 0 : cpu };
}

static const struct value *get_unknown(void)
{
	return value_get_text(MARKER_UNKNOWN);
}

static bool is_marker(const struct value *cause, const char *marker)
{
	return !strcmp(cause->name, marker);
}

static const struct value *get_timer(struct causes *causes, u64 function)
{
	const struct symbol *symbol =
		names_find(causes->names, function)->symbol ?: symbol_for_address(function, NULL);
	char *text __free = xasprintf(MARKER_TIMER "%s]", symbol->function->name);

	return value_get_text(text);
}

static const struct value *get_irq(u32 number, const char *name)
{
	char *text __free = xasprintf(MARKER_IRQ "%u:%.*s]", number, IRQ_NAME_LENGTH, name);

	return value_get_text(text);
}

const struct value *causes_get_handler(struct causes *causes, const struct fpsample_irq *irq,
				       u64 callback, const char *ipi)
{
	char *text __free = NULL;

	if (callback)
		return get_timer(causes, callback);
	if (!*ipi)
		return get_irq(irq->number, irq->name);
	text = xasprintf(MARKER_IPI "%s]", ipi);
	return value_get_text(text);
}

/* The cause of what @thread does outside any job. */
static const struct value *get_own(const struct thread *thread)
{
	const struct value *process = thread->task.labels.of[LABEL_PID];
	const char *name = process ? process->command : thread->name;
	int length = 0;
	u32 irq;

	if (thread->flags & FPSAMPLE_PROCESS_KERNEL) {
		if (thread->flags & FPSAMPLE_PROCESS_WORKER ||
		    text_starts_with(name, "ksoftirqd/") || text_starts_with(name, "ktimers/"))
			return get_unknown();
		/* Where the kernel forces threads, a handler's own is the secondary, with an "s-". */
		if (sscanf(name, "irq/%u-%n", &irq, &length) == 1 && length)
			return get_irq(irq,
				       name + length + 2 * text_starts_with(name + length, "s-"));
	}
	return process ? value_get(process) : value_get_text(MARKER_NONE);
}

const struct value *causes_get(struct causes *causes, const struct thread *thread, u32 cpu,
			       bool in_softirq)
{
	const struct fact *fact = find(causes, thread_key(IN_CALLBACK, thread, cpu));

	if (!fact)
		fact = find(causes, thread_key(IN_SOFTIRQ, thread, cpu));
	if (!fact && !in_softirq)
		fact = find(causes, thread_key(IN_WORK, thread, cpu));
	if (fact)
		return value_get(fact->cause);
	return in_softirq ? get_unknown() : get_own(thread);
}

static const struct value *get_asker(struct causes *causes, const struct thread *thread,
				     const struct fpsample_job *job)
{
	const struct fpsample_job_handler *handler =
		(const void *)((const char *)job + job->handler_offset);

	if (job->context != FPSAMPLE_JOB_IN_HARDIRQ)
		return causes_get(causes, thread, job->record.ring,
				  job->context == FPSAMPLE_JOB_IN_SOFTIRQ);
	if (!job->handler_offset)
		return get_unknown();
	return causes_get_handler(causes, &handler->irq, handler->callback, handler->ipi);
}

static void step_work(struct causes *causes, const struct thread *thread,
		      const struct fpsample_job *job)
{
	const struct key queued = { QUEUED, job->key, job->function };
	const struct key armed = { ARMED, job->key, job->function };
	const struct key running =
		thread_key(job->context == FPSAMPLE_JOB_IN_TASK ? IN_WORK : IN_CALLBACK, thread,
			   job->record.ring);
	const struct value *armer __scoped(value_put) = NULL;

	switch (job->step) {
	case FPSAMPLE_JOB_DEFERRED:
		note(causes, armed, get_asker(causes, thread, job));
		break;
	case FPSAMPLE_JOB_ASKED:
		armer = withdraw(causes, armed);
		if (!(job->flags & FPSAMPLE_JOB_DELAYED))
			note(causes, queued, get_asker(causes, thread, job));
		else if (armer && !is_marker(armer, MARKER_UNKNOWN))
			note(causes, queued, take(armer));
		else
			note(causes, queued, get_timer(causes, job->function));
		break;
	case FPSAMPLE_JOB_BEGAN:
		/* From here on the item may be queued again, by someone else. */
		note(causes, running, withdraw(causes, queued) ?: get_unknown());
		break;
	case FPSAMPLE_JOB_ENDED:
		note(causes, running, NULL);
		break;
	}
}

/* One run will serve @asker, and all who have asked for it before. */
static void join(struct causes *causes, struct key key, const struct value *asker)
{
	const struct value *earlier __scoped(value_put) = withdraw(causes, key);

	if (!earlier || earlier == asker)
		note(causes, key, value_get(asker));
	else if (!is_marker(earlier, MARKER_SEVERAL) &&
		 (is_marker(earlier, MARKER_UNKNOWN) || is_marker(asker, MARKER_UNKNOWN)))
		note(causes, key, get_unknown());
	else
		note(causes, key, value_get_text(MARKER_SEVERAL));
}

static void step_softirq(struct causes *causes, const struct thread *thread,
			 const struct fpsample_job *job)
{
	const struct key raised = { RAISED, job->record.ring, job->key };
	const struct key again = { RAISED_AGAIN, job->record.ring, job->key };
	const struct key running = thread_key(IN_SOFTIRQ, thread, job->record.ring);
	const struct value *asker __scoped(value_put) = NULL;
	bool is_pending = job->flags & FPSAMPLE_JOB_PENDING;

	switch (job->step) {
	case FPSAMPLE_JOB_ASKED:
		asker = get_asker(causes, thread, job);
		/*
		 * The kernel clears all pending bits, and then runs their vectors in turn. One that is
		 * raised while it waits for its turn runs twice.
		 */
		if (find(causes, raised) && find(causes, is_pending ? again : running))
			join(causes, again, asker);
		if (is_pending && !find(causes, raised))
			note(causes, raised, get_unknown());
		join(causes, raised, asker);
		break;
	case FPSAMPLE_JOB_BEGAN:
		note(causes, running, withdraw(causes, raised) ?: get_unknown());
		note(causes, raised, withdraw(causes, again));
		break;
	case FPSAMPLE_JOB_ENDED:
		note(causes, running, NULL);
		break;
	}
}

void causes_step(struct causes *causes, const struct thread *thread, const struct fpsample_job *job)
{
	switch (job->kind) {
	case FPSAMPLE_JOB_WORK:
		step_work(causes, thread, job);
		break;
	case FPSAMPLE_JOB_SOFTIRQ:
		step_softirq(causes, thread, job);
		break;
	case FPSAMPLE_JOB_TIMER:
		note(causes, thread_key(IN_CALLBACK, thread, job->record.ring),
		     job->step == FPSAMPLE_JOB_BEGAN ? get_timer(causes, job->function) : NULL);
		break;
	}
}
