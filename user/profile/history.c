// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/history.h"

#include "base/text.h"

void history_deinit(struct history *history)
{
	free(history->triggers.items);
	free(history->latest.items);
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
	if (runs->count == HISTORY_RUNS_BEFORE)
		memmove(runs->items, runs->items + 1, --runs->count * sizeof(*run));
	runs->items[runs->count++] = *run;
}

static void add_after_trigger(struct triggered *trigger, const struct run *run)
{
	struct runs *runs = &trigger->runs;
	size_t after = runs->count - trigger->runs_before;

	if (after < HISTORY_RUNS_AFTER && !(after && extend(runs, run)))
		runs->items[runs->count++] = *run;
}

void history_add_sample(struct history *history, const struct event *event,
			const struct profile_key *key)
{
	const struct run run = {
		.from_ns = event->time_ns - event->sample.late_ns,
		.to_ns = event->time_ns,
		.weight = event->sample.weight,
		.task = key ? key->task : "",
		.function = key ? key->path->function : NULL,
		.context = event->sample.context,
		.masked = event->sample.flags & SAMPLE_MASKED,
	};

	vector_reserve(&history->latest, event->cpu + 1);
	history->latest.count = max(history->latest.count, (size_t)event->cpu + 1);
	add_to_latest(&history->latest.items[event->cpu], &run);
	vector_for_each(trigger, &history->triggers)
		if (trigger->cpu == event->cpu)
			add_after_trigger(trigger, &run);
}

static void add_trigger(struct history *history, const struct event *mark, u16 cpu)
{
	struct triggered trigger = { .time_ns = mark->time_ns, .cpu = cpu };

	if (history->triggers.count == HISTORY_MAX_TRIGGERS) {
		history->triggers_left_out++;
		return;
	}
	if (cpu < history->latest.count)
		trigger.runs = history->latest.items[cpu];
	trigger.runs_before = trigger.runs.count;
	trigger.reason = text_intern(mark->mark);
	*vector_add(&history->triggers) = trigger;
}

void history_add_mark(struct history *history, const struct event *event)
{
	if (event->cpu != CPU_UNKNOWN) {
		add_trigger(history, event, event->cpu);
		return;
	}
	for (size_t cpu = 0; cpu < history->latest.count; cpu++)
		if (history->latest.items[cpu].count)
			add_trigger(history, event, cpu);
}
