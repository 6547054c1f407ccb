// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/latency.h"

#include "view/listing.h"
#include "view/summary.h"
#include "view/json.h"

#define STATE_COLUMNS 12

static const char *const class_names[TICK_COUNT] = { "ordinary", "idle", "masked", "hardirq",
						     "unexplained" };

static const char *run_state(const struct run *run)
{
	return run->masked ? "masked" : context_names[run->context];
}

/* A stack or a trigger takes many lines, so it counts as several rows. */
static size_t blocks_in(size_t rows)
{
	return (rows - 1) / 5 + 1;
}

static void list_function(struct listing *listing, const struct function *function)
{
	struct subject subject = subject_of_function(function);

	listing_name(listing, &subject);
}

static double seconds_in(const struct latency *latency, u64 time_ns)
{
	return (double)(s64)(time_ns - latency->profile->origin->start_ns) / NSEC_PER_SEC;
}

static void list_run(struct listing *listing, const struct triggered *trigger,
		     const struct run *run)
{
	listing_line(listing, "%11.3f %11.3f %7" PRIu64 "  %-*s",
		     (s64)(run->from_ns - trigger->time_ns) / 1e6,
		     (s64)(run->to_ns - trigger->time_ns) / 1e6, run->weight,
		     run->function ? STATE_COLUMNS : 0, run_state(run));
	if (run->function) {
		/* Never cut, so that it serves as a filter. */
		listing_printf(listing, "%-16s ", run->task);
		list_function(listing, run->function);
	}
}

static void list_trigger(struct listing *listing, const struct latency *latency,
			 const struct triggered *trigger)
{
	listing_printf(listing, "trigger at %.6fs: %s", seconds_in(latency, trigger->time_ns),
		       trigger->reason);
	listing_line(listing, "what ran on cpu%u, in ms from the trigger", trigger->cpu);
	listing_line(listing, "%11s %11s %7s  %-*s%-16s function", "from", "to", "samples",
		     STATE_COLUMNS, "state", "task");
	for (size_t i = 0; i <= trigger->runs.count; i++) {
		if (i == trigger->runs_before)
			listing_line(listing, "%23s", "-- trigger --");
		if (i < trigger->runs.count)
			list_run(listing, trigger, &trigger->runs.items[i]);
	}
}

static void print_triggers(FILE *out, const struct latency *latency, size_t limit)
{
	const struct surroundings *all = &latency->surroundings;
	size_t shown = min(all->triggers.count, blocks_in(limit));
	struct listing listing = {};

	for (size_t i = 0; i < shown; i++) {
		list_trigger(&listing, latency, &all->triggers.items[i]);
		if (i + 1 == shown)
			listing_add_rest(&listing, all->triggers.count + all->triggers_left_out,
					 shown);
		listing_flush(&listing, out);
	}
}

static struct formatted format_longest(u64 max_ns)
{
	return max_ns ? format_duration(max_ns) : (struct formatted){ "-" };
}

static void print_cpus(FILE *out, const struct latency *latency)
{
	const struct profile *profile = latency->profile;
	struct listing listing = {};

	listing_printf(&listing, "%-7s %8s %8s %9s %12s", "", "masked", "hardirq", "longest",
		       "unexplained");
	for (size_t cpu = 0; cpu < profile->cpus.count; cpu++) {
		const struct profile_totals *totals = &profile->cpus.items[cpu];

		if (totals->weight)
			listing_line(
				&listing, "cpu%-4zu %7.2f%% %7.2f%% %9s %11.2f%%", cpu,
				percent(totals->masked, totals->weight),
				percent(totals->by_context[CONTEXT_HARDIRQ], totals->weight),
				format_longest(latency->max_ns.items[cpu]).text,
				percent(totals->by_context[CONTEXT_UNEXPLAINED], totals->weight));
	}
	listing_flush(&listing, out);
}

static void print_histogram(FILE *out, const struct latency *latency)
{
	size_t first = LATENCY_BUCKETS, end = 0;
	struct listing listing = {};

	for (size_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
		for (int class = 0; class < TICK_COUNT; class ++) {
			if (latency_ticks(latency, class, bucket)) {
				first = min(first, bucket);
				end = bucket + 1;
			}
		}
	}
	listing_printf(&listing, "%-14s %9s %9s %9s %9s %12s", "ticks late by", "ordinary", "idle",
		       "masked", "hardirq", "unexplained");
	for (size_t bucket = first; bucket < end; bucket++) {
		listing_line(&listing, "  under %-6s",
			     format_duration(latency_bucket_end_ns(bucket)).text);
		for (int class = 0; class < TICK_COUNT; class ++)
			listing_printf(&listing, " %*" PRIu64, class == TICK_UNEXPLAINED ? 12 : 9,
				       latency_ticks(latency, class, bucket));
	}
	if (latency->profile->origin->features & ORIGIN_JUDGED)
		listing_line(
			&listing,
			"A history leaves out of this the ordinary and idle ticks, and some unexplained ones.");
	listing_flush(&listing, out);
}

static void list_stack(struct listing *listing, const struct latency *latency,
		       const struct delayer *delayer, struct table *printed)
{
	const struct path *path = delayer->key->path;
	bool *is_above = table_intern(printed, &path, sizeof(path), sizeof(*is_above), NULL);

	listing_printf(listing, "longest at %.6fs on cpu%u in %s",
		       seconds_in(latency, delayer->max_at_ns), delayer->key->cpu,
		       profile_key_task(delayer->key));
	for (; path; path = *is_above ? NULL : path->caller) {
		listing_line(listing, "%10s", "");
		list_function(listing, path->function);
	}
	if (*is_above)
		listing_printf(listing, ", as above");
	*is_above = true;
}

static const struct section {
	const char *title;
	enum tick_class class;
	bool whole_stacks;
	enum latency_order order;
} sections[] = {
	{ "most masked time, by where it ended", TICK_MASKED, false, LATENCY_BY_TIME },
	{ "longest masked sections", TICK_MASKED, false, LATENCY_BY_LONGEST },
	{ "hard interrupts", TICK_HARDIRQ, false, LATENCY_BY_TIME },
	{ "late with no cause seen", TICK_UNEXPLAINED, false, LATENCY_BY_TIME },
	{ "stacks with the most masked time", TICK_MASKED, true, LATENCY_BY_TIME },
	{ "stacks with the longest sections", TICK_MASKED, true, LATENCY_BY_LONGEST },
};

static void print_section(FILE *out, const struct latency *latency, const struct section *section,
			  size_t limit, struct table *printed_stacks)
{
	struct delayers ranked =
		latency_rank(latency, section->class, section->whole_stacks, section->order);
	struct delayer *items __free = ranked.list.items;
	size_t shown = min(ranked.list.count, section->whole_stacks ? blocks_in(limit) : limit);
	struct listing listing = {};

	if (!shown)
		return;
	listing_printf(&listing, "%8s %9s %9s %8s  %s", "share", "time", "longest", "ticks",
		       section->title);
	for (const struct delayer *delayer = items; delayer < items + shown; delayer++) {
		listing_line(&listing, "%7.2f%% %9s %9s %8" PRIu64 "  ",
			     percent(delayer->weight, latency->profile->totals.weight),
			     format_duration(latency_ns(latency, delayer->weight)).text,
			     format_duration(delayer->max_ns).text, delayer->ticks);
		if (section->whole_stacks)
			list_stack(&listing, latency, delayer, printed_stacks);
		else
			list_function(&listing, delayer->key->path->function);
	}
	listing_add_rest(&listing, ranked.list.count, shown);
	listing_flush(&listing, out);
}

void latency_print(FILE *out, const struct latency *latency, size_t limit)
{
	struct table printed_stacks __cleanup(table_clear) = {};

	summary_print(out, latency->profile, "");
	print_triggers(out, latency, limit);
	print_cpus(out, latency);
	print_histogram(out, latency);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		print_section(out, latency, &sections[i], limit, &printed_stacks);
	fputs("\nShares and times are estimates. 'longest' is a lower bound.\n", out);
}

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
			json_add_bool(item, "user", run->function && run->function->is_user);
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
		for (int class = 0; class < TICK_COUNT; class ++)
			json_add_count(object, class_names[class],
				       latency_ticks(latency, class, bucket));
	}
}

static void add_delayers(struct json_object *array, const struct latency *latency,
			 enum tick_class class, bool whole_stacks, size_t limit)
{
	struct delayers ranked = latency_rank(latency, class, whole_stacks, LATENCY_BY_TIME);
	struct delayer *items __free = ranked.list.items;
	char *time_key __free = xasprintf("%s_ns", class_names[class]);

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
		if (whole_stacks || class == TICK_HARDIRQ)
			json_add_stack(object, (struct chain){ .path = key->path });
	}
}

void latency_print_json(FILE *out, const struct latency *latency, size_t limit)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();

	summary_add_json(root, latency->profile);
	add_triggers(root, &latency->surroundings);
	add_cpus(root, latency);
	add_histogram(root, latency);
	add_delayers(json_add_array(root, "sites"), latency, TICK_MASKED, false, limit);
	add_delayers(json_add_array(root, "stacks"), latency, TICK_MASKED, true, limit);
	add_delayers(json_add_array(root, "irqs"), latency, TICK_HARDIRQ, false, limit);
	add_delayers(json_add_array(root, "unexplained"), latency, TICK_UNEXPLAINED, false, limit);
	json_print(out, root);
}
