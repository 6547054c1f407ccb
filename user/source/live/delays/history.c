// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/history.h"

/* A stack is never split: one that starts near the end runs on into this. */
#define SPARE_WORDS (UINT16_MAX / sizeof(__u64))
/* Far more than a machine has. A driver that makes up new ones for good gets no names. */
#define MAX_HANDLERS 4096

void history_init(struct history *history, u32 nr_cpus)
{
	*history = (struct history){
		.cpus = xcalloc(nr_cpus, sizeof(*history->cpus)),
		.nr_cpus = nr_cpus,
		.words = xcalloc(HISTORY_WORDS + SPARE_WORDS, sizeof(*history->words)),
		.nr_words = HISTORY_WORDS,
	};
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		history->cpus[cpu].moments = xcalloc(HISTORY_MOMENTS, sizeof(struct moment));
}

void history_deinit(struct history *history)
{
	for (u32 cpu = 0; cpu < history->nr_cpus; cpu++)
		free(history->cpus[cpu].moments);
	free(history->cpus);
	free(history->words);
	table_clear(&history->handlers);
}

static inline struct kept_stack keep(struct history *history, struct raw_stack raw)
{
	struct kept_stack kept = { history->nr_words, raw.count, raw.kernel_count, raw.end };

	if (raw.count)
		memmove(history->words + kept.position % HISTORY_WORDS, raw.words,
			raw.count * sizeof(*raw.words));
	history->nr_words += raw.count;
	return kept;
}

struct raw_stack history_stack(const struct history *history, struct kept_stack kept)
{
	if (history->nr_words - kept.position >= HISTORY_WORDS)
		return (struct raw_stack){ .words = history->words };
	return (struct raw_stack){ history->words + kept.position % HISTORY_WORDS, kept.count,
				   kept.kernel_count, kept.end, false };
}

void history_renew(struct history *history, struct kept_stack *kept)
{
	*kept = keep(history, history_stack(history, *kept));
}

static struct moment *slot_of(const struct cpu_history *cpu, u64 index)
{
	return &cpu->moments[index % HISTORY_MOMENTS];
}

static struct interrupt *innermost(struct cpu_history *cpu)
{
	if (cpu->depth)
		return &cpu->handlers[min(cpu->depth, (u32)MAX_NESTING) - 1];
	return cpu->in_softirq ? &cpu->softirq : NULL;
}

const struct interrupt *history_interrupt(const struct history *history, u32 cpu)
{
	return innermost(&history->cpus[cpu]);
}

void history_forget_interrupts(struct history *history, u32 cpu)
{
	history->cpus[cpu].depth = 0;
	history->cpus[cpu].softirq = (struct interrupt){};
}

static inline void describe_level(struct cpu_history *cpu, struct moment *moment)
{
	const struct interrupt *interrupt = innermost(cpu);

	if (!interrupt)
		return;
	moment->level = cpu->depth ? LEVEL_HARDIRQ : LEVEL_SOFTIRQ;
	moment->vector = cpu->vector;
	moment->handler = interrupt->handler;
	moment->callback = interrupt->callback;
}

/* The flags put right whatever a loss, or a start in the middle of things, has left wrong. */
static inline void heed_flags(struct cpu_history *cpu, const struct fpsample_step *step)
{
	cpu->in_softirq =
		step->flags & FPSAMPLE_STEP_IN_SOFTIRQ && step->kind != FPSAMPLE_STEP_SOFTIRQ;
	if (!(step->flags & FPSAMPLE_STEP_IN_HARDIRQ)) {
		cpu->depth = 0;
	} else if (!cpu->depth && step->kind != FPSAMPLE_STEP_HANDLER) {
		cpu->handlers[cpu->depth++] = (struct interrupt){};
		cpu->entered = cpu->count;
	}
}

void history_observe(struct history *history, const struct fpsample_step *step,
		     struct moment *moment)
{
	struct cpu_history *cpu = &history->cpus[step->record.ring];

	*moment = (struct moment){
		.time_ns = step->record.time_ns,
		.task = step->task,
		.host_tid = step->host_tid,
		.flags = step->flags,
		.cpu = step->record.ring,
		.kind = step->kind,
		.unmask_distance = step->unmask_distance,
		.priority = step->priority,
	};
	if (step->stack.words || step->flags & FPSAMPLE_STEP_USER)
		moment->stack = keep(history, raw_stack_of(step, &step->stack,
							   step->flags & FPSAMPLE_STEP_USER));
	heed_flags(cpu, step);
	describe_level(cpu, moment);
}

static struct handler *find_handler(struct history *history, const struct fpsample_step_code *code)
{
	const u64 key[] = { code->function, code->irq.number };
	struct handler *handler = table_find(&history->handlers, key, sizeof(key));

	if (!handler && history->handlers.count < MAX_HANDLERS)
		handler =
			table_intern(&history->handlers, key, sizeof(key), sizeof(*handler), NULL);
	if (handler) {
		handler->function = code->function;
		handler->irq = code->irq;
	}
	return handler;
}

static void begin_handler(struct history *history, struct cpu_history *cpu,
			  const struct fpsample_step_code *code)
{
	if (!cpu->depth++)
		cpu->entered = cpu->count;
	*innermost(cpu) = (struct interrupt){ .handler = find_handler(history, code) };
}

/* NULL if the start of the outermost handler was not seen. */
static struct moment *entry_of(const struct cpu_history *cpu)
{
	struct moment *entry = slot_of(cpu, cpu->entered);

	if (cpu->count - cpu->entered >= HISTORY_MOMENTS - 1)
		return NULL;
	return entry->kind == FPSAMPLE_STEP_HANDLER ? entry : NULL;
}

static void end_handler(struct cpu_history *cpu, struct moment *end)
{
	struct moment *entry = entry_of(cpu);

	if (!cpu->depth || --cpu->depth || !entry)
		return;
	if (end->stack.count)
		entry->stack = end->stack;
	else
		end->stack = entry->stack;
	entry->unmask_distance = end->unmask_distance;
}

void history_add_sample(struct history *history, const struct fpsample_sample *sample)
{
	const struct cpu_history *cpu = &history->cpus[sample->record.ring];
	struct moment *entry = cpu->depth ? entry_of(cpu) : NULL;

	if (entry && sample->context != FPSAMPLE_CONTEXT_IDLE)
		entry->stack = keep(history, raw_stack_of(sample, &sample->stack,
							  sample->flags & FPSAMPLE_SAMPLE_USER));
}

/* Each kind of IPI has a number of its own. */
static void name_ipi(struct cpu_history *cpu, const struct fpsample_step_code *code)
{
	struct handler *handler = cpu->depth ? (struct handler *)innermost(cpu)->handler : NULL;

	if (handler)
		memcpy(handler->ipi, code->irq.name, sizeof(handler->ipi));
}

static void learn(struct usual *usual, u64 from_ns, u64 to_ns)
{
	if (from_ns <= to_ns)
		usual_learn(usual, min(to_ns - from_ns, (u64)UINT32_MAX));
}

static void begin_callback(struct history *history, struct cpu_history *cpu,
			   const struct fpsample_step *step)
{
	const struct fpsample_step_callback *callback = (const void *)(step + 1);
	struct interrupt *interrupt = innermost(cpu);

	if (!interrupt)
		return;
	interrupt->callback = callback->function;
	interrupt->deadline_ns = callback->deadline_ns;
	interrupt->latest_ns = callback->latest_ns;
	interrupt->is_put_off = step->flags & FPSAMPLE_STEP_PUT_OFF;
	/* The first timer of an interrupt is what brought it. */
	if (cpu->depth == 1 && cpu->entered + 1 == cpu->count && callback->latest_ns)
		learn(&history->entry,
		      max((u64)callback->latest_ns, slot_of(cpu, cpu->entered - 1)->time_ns),
		      slot_of(cpu, cpu->entered)->time_ns);
}

static void switch_task(struct history *history, struct cpu_history *cpu,
			const struct fpsample_step *step)
{
	const struct moment *before = slot_of(cpu, cpu->count - 1);

	if (before->kind == FPSAMPLE_STEP_HANDLER_DONE && before->flags & FPSAMPLE_STEP_RESCHED &&
	    (before->flags & FPSAMPLE_STEP_FROM_USER || !before->host_tid))
		learn(&history->leaving, before->time_ns, step->record.time_ns);
	cpu->now = *(const struct fpsample_step_peer *)(step + 1);
	cpu->in_softirq = false;
}

const struct moment *history_add(struct history *history, const struct fpsample_step *step)
{
	struct cpu_history *cpu = &history->cpus[step->record.ring];
	const struct fpsample_step_code *code = (const void *)(step + 1);
	struct moment *moment = slot_of(cpu, cpu->count);

	history_observe(history, step, moment);
	/* A task that has just lost its priority had it for most of the stretch. */
	if (cpu->now.host_tid == step->host_tid)
		moment->priority = max(moment->priority, (s8)cpu->now.priority);
	if (step->kind != FPSAMPLE_STEP_SWITCH) {
		cpu->now.task = step->task;
		cpu->now.host_tid = step->host_tid;
		cpu->now.priority = step->priority;
	}
	switch (step->kind) {
	case FPSAMPLE_STEP_SWITCH:
		switch_task(history, cpu, step);
		break;
	case FPSAMPLE_STEP_HANDLER:
		begin_handler(history, cpu, code);
		break;
	case FPSAMPLE_STEP_HANDLER_DONE:
		end_handler(cpu, moment);
		break;
	case FPSAMPLE_STEP_IPI:
		name_ipi(cpu, code);
		break;
	case FPSAMPLE_STEP_SOFTIRQ:
		cpu->softirq = (struct interrupt){};
		cpu->vector = code->irq.number;
		cpu->in_softirq = true;
		break;
	case FPSAMPLE_STEP_SOFTIRQ_DONE:
		cpu->in_softirq = false;
		break;
	case FPSAMPLE_STEP_CALLBACK:
		begin_callback(history, cpu, step);
		break;
	}
	cpu->count++;
	return moment;
}

/* One slot is for the moment that has not come yet. */
u64 history_oldest(const struct history *history, u32 cpu)
{
	u64 count = history->cpus[cpu].count;

	return count - min(count, (u64)HISTORY_MOMENTS - 1);
}

u64 history_find(struct history *history, u32 number, u64 time_ns)
{
	struct cpu_history *cpu = &history->cpus[number];
	struct moment *future = slot_of(cpu, cpu->count);
	u64 low = history_oldest(history, number), high = cpu->count;

	*future = (struct moment){
		.time_ns = UINT64_MAX,
		.task = cpu->now.task,
		.host_tid = cpu->now.host_tid,
		.cpu = number,
		.kind = STEP_NOT_YET,
		.priority = cpu->now.priority,
	};
	describe_level(cpu, future);
	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (slot_of(cpu, middle)->time_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
