// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/surroundings.h"

#include "base/text.h"

void surroundings_deinit(struct surroundings *surroundings)
{
	free(surroundings->triggers.items);
	free(surroundings->latest.items);
}

/* Returns whether @run went on with the last of @runs. */
static bool extend(struct runs *runs, const struct run *run)
{
	struct run *last;

	if (!runs->count)
		return false;
	last = &runs->items[runs->count - 1];
	if (last->task != run->task || last->function != run->function ||
	    last->context != run->context || last->masked != run->masked)
		return false;
	last->to_ns = run->to_ns;
	last->weight += run->weight;
	return true;
}

static void add_to_latest(struct runs *runs, const struct run *run)
{
	if (extend(runs, run))
		return;
	if (runs->count == RUNS_BEFORE)
		memmove(runs->items, runs->items + 1, --runs->count * sizeof(*run));
	runs->items[runs->count++] = *run;
}

static void add_after_trigger(struct triggered *trigger, const struct run *run)
{
	struct runs *runs = &trigger->runs;
	size_t after = runs->count - trigger->runs_before;

	if (after < RUNS_AFTER && !(after && extend(runs, run)))
		runs->items[runs->count++] = *run;
}

void surroundings_add_sample(struct surroundings *surroundings, const struct event *event,
			     const struct profile_key *key)
{
	const struct run run = {
		.from_ns = event->time_ns - event->sample.late_ns,
		.to_ns = event->time_ns,
		.weight = event->sample.weight,
		.task = key ? profile_key_task(key) : "",
		.function = key ? key->path->function : NULL,
		.context = event->sample.context,
		.masked = event->sample.flags & SAMPLE_MASKED,
	};

	vector_reserve(&surroundings->latest, event->cpu + 1);
	surroundings->latest.count = max(surroundings->latest.count, (size_t)event->cpu + 1);
	add_to_latest(&surroundings->latest.items[event->cpu], &run);
	vector_for_each(trigger, &surroundings->triggers)
		if (trigger->cpu == event->cpu)
			add_after_trigger(trigger, &run);
}

static void add_trigger(struct surroundings *surroundings, const struct event *mark, u16 cpu)
{
	struct triggered trigger = { .time_ns = mark->time_ns, .cpu = cpu };

	if (surroundings->triggers.count == MAX_TRIGGERS) {
		surroundings->triggers_left_out++;
		return;
	}
	if (cpu < surroundings->latest.count)
		trigger.runs = surroundings->latest.items[cpu];
	trigger.runs_before = trigger.runs.count;
	trigger.reason = text_intern(mark->mark);
	*vector_add(&surroundings->triggers) = trigger;
}

void surroundings_add_mark(struct surroundings *surroundings, const struct event *event)
{
	if (event->cpu != CPU_UNKNOWN) {
		add_trigger(surroundings, event, event->cpu);
		return;
	}
	for (size_t cpu = 0; cpu < surroundings->latest.count; cpu++)
		if (surroundings->latest.items[cpu].count)
			add_trigger(surroundings, event, cpu);
}
