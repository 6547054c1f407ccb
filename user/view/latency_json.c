// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/latency.h"
#include "view/summary.h"

static const char *const delay_names[DELAY_COUNT] = { "ordinary", "idle", "masked", "hardirq",
						      "unexplained" };

static void add_triggers(struct json_object *root, const struct surroundings *surroundings)
{
	struct json_object *triggers = json_add_array(root, "triggers");

	vector_for_each(trigger, &surroundings->triggers) {
		struct json_object *object = json_append_object(triggers), *runs;

		json_add_string(object, "reason", trigger->reason);
		json_add_count(object, "time_ns", trigger->time_ns);
		json_add_count(object, "cpu", trigger->cpu);
		runs = json_add_array(object, "runs");
		for (size_t i = 0; i < trigger->runs.count; i++) {
			const struct run *run = &trigger->runs.items[i];
			struct json_object *item = json_append_object(runs);

			json_add_count(item, "from_ns", run->from_ns);
			json_add_count(item, "to_ns", run->to_ns);
			json_add_count(item, "samples", run->weight);
			json_add_string(item, "state", run_state(run));
			json_add_string(item, "task", run->task);
			json_add_string(item, "function",
					run->function ? run->function->name : NULL);
		}
	}
}

static void add_cpus(struct json_object *root, const struct latency *latency)
{
	struct json_object *cpus = json_add_array(root, "cpus");

	for (size_t cpu = 0; cpu < latency->profile->cpus.count; cpu++) {
		const struct profile_totals *totals = &latency->profile->cpus.items[cpu];
		struct json_object *object;

		if (!totals->weight)
			continue;
		object = json_append_object(cpus);
		json_add_count(object, "cpu", cpu);
		summary_add_totals(object, totals);
		json_add_count(object, "total_ns", latency_ns(latency, totals->weight));
		json_add_count(object, "masked_ns", latency_ns(latency, totals->masked));
		json_add_count(object, "hardirq_ns",
			       latency_ns(latency, totals->by_context[CONTEXT_HARDIRQ]));
		json_add_count(object, "unexplained_ns",
			       latency_ns(latency, totals->by_context[CONTEXT_UNEXPLAINED]));
		json_add_count(object, "guest_ns",
			       latency_ns(latency, totals->by_context[CONTEXT_GUEST]));
		json_add_count(object, "max_ns", latency->max_ns.items[cpu]);
	}
}

static void add_histogram(struct json_object *root, const struct latency *latency)
{
	struct json_object *buckets = json_add_array(root, "histogram");

	for (size_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
		struct json_object *object = json_append_object(buckets);

		json_add_count(object, "under_ns", latency_bucket_end_ns(bucket));
		for (int delay = 0; delay < DELAY_COUNT; delay++)
			json_add_count(object, delay_names[delay],
				       latency_ticks(latency, delay, bucket));
	}
}

static void add_frames(struct json_object *object, const struct path *path)
{
	struct json_object *frames = json_add_array(object, "frames");

	for (; path; path = path->caller)
		json_object_array_add(frames, json_object_new_string(path->function->name));
}

static void add_delayers(struct json_object *array, const struct latency *latency, enum delay delay,
			 bool whole_stacks, size_t limit)
{
	struct delayers ranked = latency_rank(latency, delay, whole_stacks, LATENCY_BY_TIME);
	struct delayer *items __free = ranked.list.items;
	char *time_key __free = xasprintf("%s_ns", delay_names[delay]);

	for (size_t i = 0; i < min(ranked.list.count, limit); i++) {
		const struct profile_key *key = items[i].key;
		struct json_object *object = json_append_object(array);

		json_add_string(object, "function", key->path->function->name);
		json_add_string(object, "module", key->path->function->module);
		json_add_count(object, time_key, latency_ns(latency, items[i].weight));
		json_add_count(object, "ticks", items[i].ticks);
		json_add_count(object, "max_ns", items[i].max_ns);
		json_add_count(object, "max_at_ns", items[i].max_at_ns);
		json_add_count(object, "max_cpu", key->cpu);
		json_add_string(object, "max_task", profile_key_task(key));
		if (whole_stacks || delay == DELAY_HARDIRQ)
			add_frames(object, key->path);
	}
}

void latency_print_json(FILE *out, const struct latency *latency, size_t limit)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();

	summary_add_json(root, latency->profile);
	add_triggers(root, &latency->surroundings);
	add_cpus(root, latency);
	add_histogram(root, latency);
	add_delayers(json_add_array(root, "sites"), latency, DELAY_MASKED, false, limit);
	add_delayers(json_add_array(root, "stacks"), latency, DELAY_MASKED, true, limit);
	add_delayers(json_add_array(root, "irqs"), latency, DELAY_HARDIRQ, false, limit);
	add_delayers(json_add_array(root, "unexplained"), latency, DELAY_UNEXPLAINED, false, limit);
	json_print(out, root);
}
