// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/latency.h"

static enum tick_class class_of(u8 context, bool masked)
{
	if (context == CONTEXT_HARDIRQ)
		return TICK_HARDIRQ;
	if (context == CONTEXT_UNEXPLAINED)
		return TICK_UNEXPLAINED;
	if (masked)
		return TICK_MASKED;
	return context == CONTEXT_IDLE ? TICK_IDLE : TICK_ORDINARY;
}

static void delayer_add(struct delayer *sum, const struct delayer *part)
{
	sum->weight += part->weight;
	sum->ticks += part->ticks;
	if (!sum->key || part->max_ns > sum->max_ns) {
		sum->key = part->key;
		sum->max_ns = part->max_ns;
		sum->max_at_ns = part->max_at_ns;
	}
}

static void add_delay(struct latency *latency, const struct event *event,
		      const struct profile_key *key)
{
	u64 ticks = event->sample.flags & SAMPLE_DIGESTED ? event->sample.weight : 1;
	const struct delayer one = { key, event->sample.weight, ticks, event->sample.late_ns,
				     event->time_ns };
	u64 *cpu_max_ns = &latency->max_ns.items[event->cpu];

	delayer_add(table_intern(&latency->delayers, &key, sizeof(key), sizeof(one), NULL), &one);
	if (key->context != CONTEXT_UNEXPLAINED)
		*cpu_max_ns = max(*cpu_max_ns, one.max_ns);
}

static void add_sample(struct latency *latency, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const struct profile_entry *entry = profile_add(latency->profile, event);
	enum tick_class class = class_of(sample->context, sample->flags & SAMPLE_MASKED);

	vector_reserve(&latency->max_ns, event->cpu + 1);
	if (sample->late_ns || !(sample->flags & SAMPLE_DIGESTED))
		histogram_add(&latency->lateness[class], sample->late_ns);
	if (entry && class >= TICK_MASKED)
		add_delay(latency, event, entry->key);
	surroundings_add_sample(&latency->surroundings, event, entry ? entry->key : NULL);
}

static int latency_put(struct sink *sink, struct event *event)
{
	struct latency *latency = container_of(sink, struct latency, sink);

	if (event->type == EVENT_SAMPLE && event->cpu != CPU_UNKNOWN)
		add_sample(latency, event);
	else if (event->type == EVENT_MARK)
		surroundings_add_mark(&latency->surroundings, event);
	else if (event->type == EVENT_LOSS)
		loss_add(&latency->profile->loss, &event->loss);
	return 0;
}

void latency_init(struct latency *latency, const struct origin *origin,
		  const struct charge_options *options)
{
	*latency = (struct latency){ .sink.put = latency_put,
				     .profile = profile_create(origin, options) };
}

void latency_deinit(struct latency *latency)
{
	profile_destroy(latency->profile);
	surroundings_deinit(&latency->surroundings);
	for (int class = 0; class < TICK_COUNT; class ++)
		histogram_clear(&latency->lateness[class]);
	table_clear(&latency->delayers);
	free(latency->max_ns.items);
}

static int by_longest(const void *first, const void *second)
{
	const struct delayer *a = first, *b = second;

	return compare(b->max_ns, a->max_ns) ?: compare(a->max_at_ns, b->max_at_ns);
}

static int by_time(const void *first, const void *second)
{
	const struct delayer *a = first, *b = second;

	return compare(b->weight, a->weight) ?: by_longest(a, b);
}

struct delayers latency_rank(const struct latency *latency, enum tick_class class,
			     bool whole_stacks, enum latency_order order)
{
	struct table sums __cleanup(table_clear) = {};
	struct delayers ranked = {};
	const struct delayer *part;

	table_for_each(part, &latency->delayers) {
		const struct path *path = part->key->path;
		const void *identity = whole_stacks ? (const void *)path : path->function;

		if (class_of(part->key->context, part->key->masked) == class)
			delayer_add(table_intern(&sums, &identity, sizeof(identity), sizeof(*part),
						 NULL),
				    part);
	}
	table_for_each(part, &sums)
		*vector_add(&ranked.list) = *part;
	vector_sort(&ranked.list, order == LATENCY_BY_TIME ? by_time : by_longest);
	return ranked;
}
