// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/lateness.h"

#include "base/memory.h"
#include "base/usual.h"

/* Less than ORDINARY_FACTOR is enough to suggest, with many others, how far a core runs on. */
#define TELLING_FACTOR 2

/* A board's reach is judged from at least, and from about the last, so many late ticks. */
#define MIN_LANDINGS 8
#define MAX_LANDINGS 1024

/*
 * How far past an unmasking instruction this board takes an interrupt that has waited. A tick that
 * was hardly late may have just happened to land there, so only late ones teach it.
 */
struct reach {
	u32 landings[MAX_UNMASK_DISTANCE + 1]; /* by distance */
	u32 total;
	u8 distance;
};

struct marker_stack {
	struct frame frame;
	struct stack stack;
};

struct lateness {
	struct stage stage;
	struct reach reach;
	struct marker_stack guest, unexplained;
	/* Even an undisturbed tick is late, by the timer's own delay and by the exit from idle. */
	struct usual usual[MAX_CPUS][2]; /* busy and idle */
};

/* The first busy tick of a CPU is judged by its idle ones, and the reverse. */
static const struct usual *usual_for(const struct usual of_cpu[2], bool idle)
{
	return of_cpu[idle].seen ? &of_cpu[idle] : &of_cpu[!idle];
}

static bool is_later(const struct sample *sample, u64 factor, const struct usual *usual)
{
	return usual->seen ? sample->late_ns > factor * usual->ns : sample->missed;
}

static void reach_forget_half(struct reach *reach)
{
	reach->total = 0;
	for (size_t i = 0; i < ARRAY_SIZE(reach->landings); i++) {
		reach->landings[i] /= 2;
		reach->total += reach->landings[i];
	}
}

/* The furthest eighth is left out: time that is stolen lands anywhere, and so also here. */
static __noinline void reach_learn(struct reach *reach, u8 distance)
{
	u32 within = 0;

	reach->landings[distance]++;
	if (++reach->total < MIN_LANDINGS)
		return;
	for (reach->distance = 0; 8 * within < 7 * reach->total;)
		within += reach->landings[++reach->distance];
	if (reach->total == MAX_LANDINGS)
		reach_forget_half(reach);
}

/* 0 if no unmasking instruction is near. Recordings need not hold a distance of 1. */
static u8 distance_of(const struct sample *sample)
{
	return sample->flags & SAMPLE_AFTER_UNMASK ? 1 : sample->unmask_distance;
}

/* The sample's own stack is only where the CPU went on afterwards. */
static void reassign(struct sample *sample, enum context context, const struct marker_stack *marker)
{
	sample->context = context;
	sample->stack = &marker->stack;
}

static void judge_lateness(struct lateness *self, u16 cpu, struct sample *sample)
{
	/* The idle loop sleeps with interrupts masked, so there an unmasking says nothing. */
	bool idle = sample->context == CONTEXT_IDLE;
	u8 distance = idle ? 0 : distance_of(sample);
	const struct usual *usual = usual_for(self->usual[cpu], idle);
	bool late = is_later(sample, ORDINARY_FACTOR, usual);

	if (distance && is_later(sample, TELLING_FACTOR, usual))
		reach_learn(&self->reach, distance);
	if (distance && (late || distance <= self->reach.distance)) {
		sample->flags |= SAMPLE_MASKED;
		return;
	}
	if (!distance)
		usual_learn(&self->usual[cpu][idle], sample->late_ns);
	if (late)
		reassign(sample, CONTEXT_UNEXPLAINED, &self->unexplained);
}

static int lateness_put(struct sink *sink, struct event *event)
{
	struct lateness *self = container_of(sink, struct lateness, stage.sink);
	struct sample *sample = &event->sample;

	if (event->type != EVENT_SAMPLE || event->cpu >= MAX_CPUS)
		return sink_put(self->stage.next, event);

	if (sample->irq_name)
		sample->context = CONTEXT_HARDIRQ;
	else if (sample->flags & SAMPLE_IN_GUEST)
		reassign(sample, CONTEXT_GUEST, &self->guest);
	else
		judge_lateness(self, event->cpu, sample);
	sample->weight += sample->missed;
	sample->missed = 0;
	return sink_put(self->stage.next, event);
}

static void lateness_destroy(struct stage *stage)
{
	free(container_of(stage, struct lateness, stage));
}

static void marker_stack_init(struct marker_stack *marker, const char *name)
{
	marker->frame.symbol = symbol_for_marker(name);
	marker->stack = stack_new(&marker->frame, 1);
}

struct stage *lateness_create(void)
{
	struct lateness *self = xcalloc(1, sizeof(*self));

	self->stage = (struct stage){ .sink.put = lateness_put, .destroy = lateness_destroy };
	self->reach.distance = 1;
	marker_stack_init(&self->guest, MARKER_GUEST);
	marker_stack_init(&self->unexplained, MARKER_UNEXPLAINED);
	return &self->stage;
}
