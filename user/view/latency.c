// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/latency.h"

#include "base/text.h"
#include "view/summary.h"

#define STATE_COLUMNS 12

/* A stack or a trigger takes many lines, so it counts as several rows. */
static size_t blocks_in(size_t rows)
{
	return (rows - 1) / 5 + 1;
}

static void print_function(FILE *out, const struct function *function)
{
	fputs(function->name, out);
	if (*function->module && strcmp(function->module, KERNEL_IMAGE))
		fprintf(out, " [%s]", function->module);
}

static double seconds_in(const struct latency *latency, u64 time_ns)
{
	return (double)(s64)(time_ns - latency->profile->origin->start_ns) / NSEC_PER_SEC;
}

static void print_run(FILE *out, const struct triggered *trigger, const struct run *run)
{
	fprintf(out, "%11.3f %11.3f %7" PRIu64 "  %-*s",
		(s64)(run->from_ns - trigger->time_ns) / 1e6,
		(s64)(run->to_ns - trigger->time_ns) / 1e6, run->weight,
		run->function ? STATE_COLUMNS : 0, run_state(run));
	if (run->function) {
		/* Never cut, so that it serves as a filter. */
		fprintf(out, "%-16s ", run->task);
		print_function(out, run->function);
	}
	fputc('\n', out);
}

static void print_trigger(FILE *out, const struct latency *latency, const struct triggered *trigger)
{
	fprintf(out, "\ntrigger at %.6fs: %s\nwhat ran on cpu%u, in ms from the trigger\n",
		seconds_in(latency, trigger->time_ns), trigger->reason, trigger->cpu);
	fprintf(out, "%11s %11s %7s  %-*s%-16s function\n", "from", "to", "samples", STATE_COLUMNS,
		"state", "task");
	for (size_t i = 0; i <= trigger->runs.count; i++) {
		if (i == trigger->runs_before)
			fprintf(out, "%23s\n", "-- trigger --");
		if (i < trigger->runs.count)
			print_run(out, trigger, &trigger->runs.items[i]);
	}
}

static void print_triggers(FILE *out, const struct latency *latency, size_t limit)
{
	const struct surroundings *surroundings = &latency->surroundings;
	size_t shown = min(surroundings->triggers.count, blocks_in(limit));
	u64 more = surroundings->triggers.count - shown + surroundings->triggers_left_out;

	for (size_t i = 0; i < shown; i++)
		print_trigger(out, latency, &surroundings->triggers.items[i]);
	if (more)
		fprintf(out, "    ... and %" PRIu64 " more\n", more);
}

static struct formatted format_longest(u64 max_ns)
{
	return max_ns ? format_duration(max_ns) : (struct formatted){ "-" };
}

static void print_cpus(FILE *out, const struct latency *latency)
{
	const struct profile *profile = latency->profile;

	fprintf(out, "\n%-7s %8s %8s %9s %12s\n", "", "masked", "hardirq", "longest",
		"unexplained");
	for (size_t cpu = 0; cpu < profile->cpus.count; cpu++) {
		const struct profile_totals *totals = &profile->cpus.items[cpu];

		if (totals->weight)
			fprintf(out, "cpu%-4zu %7.2f%% %7.2f%% %9s %11.2f%%\n", cpu,
				percent(totals->masked, totals->weight),
				percent(totals->by_context[CONTEXT_HARDIRQ], totals->weight),
				format_longest(latency->max_ns.items[cpu]).text,
				percent(totals->by_context[CONTEXT_UNEXPLAINED], totals->weight));
	}
}

static void print_histogram(FILE *out, const struct latency *latency)
{
	size_t first = LATENCY_BUCKETS, end = 0;

	for (size_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
		for (int delay = 0; delay < DELAY_COUNT; delay++) {
			if (latency_ticks(latency, delay, bucket)) {
				first = min(first, bucket);
				end = bucket + 1;
			}
		}
	}
	fprintf(out, "\n%-14s %9s %9s %9s %9s %12s\n", "ticks late by", "ordinary", "idle",
		"masked", "hardirq", "unexplained");
	for (size_t bucket = first; bucket < end; bucket++) {
		fprintf(out, "  under %-6s", format_duration(latency_bucket_end_ns(bucket)).text);
		for (int delay = 0; delay < DELAY_COUNT; delay++)
			fprintf(out, " %*" PRIu64, delay == DELAY_UNEXPLAINED ? 12 : 9,
				latency_ticks(latency, delay, bucket));
		fputc('\n', out);
	}
}

static void print_figures(FILE *out, const struct latency *latency, const struct delayer *delayer)
{
	fprintf(out, "%7.2f%% %9s %9s %8" PRIu64 "  ",
		percent(delayer->weight, latency->profile->totals.weight),
		format_duration(latency_ns(latency, delayer->weight)).text,
		format_duration(delayer->max_ns).text, delayer->ticks);
}

static void print_stack(FILE *out, const struct latency *latency, const struct delayer *delayer,
			struct table *printed)
{
	const struct path *path = delayer->key->path;
	bool *is_above = table_intern(printed, &path, sizeof(path), sizeof(*is_above), NULL);

	fprintf(out, "longest at %.6fs on cpu%u in %s\n", seconds_in(latency, delayer->max_at_ns),
		delayer->key->cpu, delayer->key->task);
	for (; path; path = *is_above ? NULL : path->caller) {
		fprintf(out, "%10s", "");
		print_function(out, path->function);
		fputs(*is_above ? ", as above\n" : "\n", out);
	}
	*is_above = true;
}

static const struct section {
	const char *title;
	enum delay delay;
	bool whole_stacks;
	enum latency_order order;
} sections[] = {
	{ "most masked time, by where it ended", DELAY_MASKED, false, LATENCY_BY_TIME },
	{ "longest masked sections", DELAY_MASKED, false, LATENCY_BY_LONGEST },
	{ "hard interrupts", DELAY_HARDIRQ, false, LATENCY_BY_TIME },
	{ "late with no cause seen", DELAY_UNEXPLAINED, false, LATENCY_BY_TIME },
	{ "stacks with the most masked time", DELAY_MASKED, true, LATENCY_BY_TIME },
	{ "stacks with the longest sections", DELAY_MASKED, true, LATENCY_BY_LONGEST },
};

static void print_section(FILE *out, const struct latency *latency, const struct section *section,
			  size_t limit, struct table *printed_stacks)
{
	struct delayers ranked =
		latency_rank(latency, section->delay, section->whole_stacks, section->order);
	struct delayer *items __free = ranked.list.items;
	size_t shown = min(ranked.list.count, section->whole_stacks ? blocks_in(limit) : limit);

	if (shown)
		fprintf(out, "\n%8s %9s %9s %8s  %s\n", "share", "time", "longest", "ticks",
			section->title);
	for (size_t i = 0; i < shown; i++) {
		print_figures(out, latency, &items[i]);
		if (section->whole_stacks) {
			print_stack(out, latency, &items[i], printed_stacks);
		} else {
			print_function(out, items[i].key->path->function);
			fputc('\n', out);
		}
	}
	if (shown < ranked.list.count)
		fprintf(out, "    ... and %zu more\n", ranked.list.count - shown);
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
