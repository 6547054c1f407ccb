// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary.h"

#include "base/append.h"
#include "base/calendar.h"
#include "base/text.h"
#include "profile/gaps.h"

/* Even glibc has a few functions without a frame record, and they are not worth a warning. */
#define MIN_GAP_PERCENT 1
#define MIN_GAP_WEIGHT 5
#define MAX_GAPS_NAMED 3

struct formatted format_weight(enum unit unit, u64 weight)
{
	struct formatted count;

	if (unit == UNIT_NANOSECONDS)
		return format_duration(weight);
	snprintf(count.text, sizeof(count.text), "%" PRIu64, weight);
	return count;
}

const char *unit_heading(enum unit unit)
{
	return unit == UNIT_NANOSECONDS ? "time" : unit_names[unit].name;
}

char *describe_weight(enum unit unit, u64 weight)
{
	const char *name = unit_names[unit].name;

	if (unit == UNIT_NANOSECONDS)
		return xstrdup(format_duration(weight).text);
	return xasprintf("%" PRIu64 " %.*s", weight, (int)strlen(name) - (weight == 1), name);
}

static u64 duration_ns(const struct profile *profile)
{
	return profile->origin->features & ORIGIN_TIMES ? profile->last_ns - profile->first_ns : 0;
}

static struct period period_of(const struct profile *profile)
{
	return (struct period){ profile->first_ns, profile->last_ns + 1 };
}

static u32 cpus_seen(const struct profile *profile)
{
	u32 count = 0;

	vector_for_each(cpu, &profile->cpus)
		count += !!cpu->weight;
	return count;
}

char *summary_source(const struct profile *profile)
{
	const struct origin *origin = profile->origin;
	char *total __free = describe_weight(profile->unit, profile->totals.weight);
	char *line = xasprintf("%s: %s", origin->name ?: "live", total);
	u32 cpus = cpus_seen(profile);

	if (profile->options.off_cpu)
		append(&line, " of waiting");
	if (profile->unit == UNIT_EVENTS)
		append(&line, " from %" PRIu64 " sample%s", profile->count, plural(profile->count));
	if (origin->is_dated) {
		char *when __free = period_describe(period_of(profile));

		append(&line, " %s", when);
	} else if (duration_ns(profile)) {
		append(&line, " in %s", format_duration(duration_ns(profile)).text);
	}
	if (origin->hz && profile->unit == UNIT_SAMPLES)
		append(&line, " at %u Hz", origin->hz);
	if (cpus)
		append(&line, " on %u CPU%s", cpus, plural(cpus));
	if (profile->options.off_cpu && origin->min_wait_ns)
		append(&line, ", without waits under %s",
		       format_duration(origin->min_wait_ns).text);
	return text_clean(line);
}

/* Nobody knows which lost ticks the filters would have kept, so this counts what they dropped. */
static u64 all_ticks(const struct profile *profile)
{
	if (profile->unit != UNIT_SAMPLES)
		return 0;
	return profile->totals.weight + profile->loss.filtered + lost_ticks(&profile->loss);
}

static char *describe_lost_ticks(const struct profile *profile)
{
	const struct loss *loss = &profile->loss;
	u64 lost = lost_ticks(loss);
	char *text = xasprintf("lost %.2f%%", percent(lost, all_ticks(profile)));

	if (lost)
		append(&text, " (%" PRIu64 " ring full, %" PRIu64 " missed, %" PRIu64 " throttled)",
		       loss->full, loss->missed, loss->throttled);
	if (loss->events)
		append(&text, " and %" PRIu64 " other records", loss->events);
	return text;
}

bool summary_counts_ticks(const struct profile *profile)
{
	return profile->unit == UNIT_SAMPLES ||
	       (profile->origin->is_dated && !profile->options.off_cpu);
}

char *summary_losses(const struct profile *profile)
{
	u64 events = profile->loss.events;
	char *line;

	if (profile->unit == UNIT_INSTRUCTIONS)
		return xasprintf("%" PRIu64 " gap%s in the trace", events, plural(events));
	if (profile->unit == UNIT_SAMPLES)
		line = describe_lost_ticks(profile);
	else if (summary_counts_ticks(profile))
		line = xasprintf("the rates differ, so samples count as time; lost %" PRIu64
				 " ticks and %" PRIu64 " other records",
				 lost_ticks(&profile->loss), events);
	else
		line = xasprintf("lost %" PRIu64 " records", events);
	append(&line, "; stacks %.2f%% truncated, %.2f%% guessed",
	       percent(profile->truncated, profile->shown),
	       percent(profile->guessed, profile->shown));
	return line;
}

char *summary_system(const struct profile *profile)
{
	const struct origin *origin = profile->origin;

	if (!origin->kernel_release)
		return NULL;
	return xasprintf("Linux %s%s%s", origin->kernel_release, origin->machine ? " on " : "",
			 origin->machine ?: "");
}

char *summary_gaps(const struct profile *profile)
{
	struct gaps gaps = gaps_rank(profile);
	struct gap *items __free = gaps.list.items;
	char *list __free = NULL;
	size_t count = 0;

	for (size_t i = 0; i < gaps.list.count; i++) {
		double share = percent(items[i].weight, profile->shown);

		/* Nobody builds [vdso] or [jit]. */
		if (share < MIN_GAP_PERCENT || items[i].weight < MIN_GAP_WEIGHT ||
		    *items[i].module == '[')
			continue;
		if (count++ < MAX_GAPS_NAMED)
			append(&list, list ? ", %s in %.1f%%" : "%s in %.1f%% of stacks",
			       items[i].module, share);
	}
	if (count > MAX_GAPS_NAMED)
		append(&list, ", and %zu more", count - MAX_GAPS_NAMED);
	return list ? xasprintf("No frame records, so callers are missing: %s.", list) : NULL;
}

const char *summary_unexplained(const struct profile *profile)
{
	if (!profile->totals.by_context[CONTEXT_UNEXPLAINED])
		return NULL;
	if (profile->origin->features & ORIGIN_IRQS)
		return "Unexplained time may be that of firmware, a hypervisor or a slower clock.";
	return "Unexplained time may be that of handlers, firmware, a hypervisor or a slower clock.";
}

const char *summary_storm(const struct profile *profile)
{
	if (!profile->loss.storm || profile->options.off_cpu)
		return NULL;
	return "An interrupt storm made the probes back off; shares are of the time they saw.";
}

const char *summary_loss_advice(const struct profile *profile)
{
	const struct origin *origin = profile->origin;
	/* In a file, lost records may also be damaged chunks. */
	bool lost_waits = profile->options.off_cpu && profile->loss.events && !origin->name;

	/* Waits come at the load's rate, whatever -F is. */
	if (origin->features & ORIGIN_WAITS && (profile->loss.full || lost_waits))
		return "A ring was full: raise --buffer-kb or --min-wait.";
	if (profile->loss.full)
		return "A ring was full: raise --buffer-kb, or lower -F.";
	if (profile->loss.throttled > profile->loss.storm)
		return "Sampling backed off to spare a CPU: lower -F or --depth.";
	return NULL;
}

void summary_print(FILE *out, const struct profile *profile, const char *prefix)
{
	char *source __free = summary_source(profile);
	char *system __free = summary_system(profile);
	char *losses __free = summary_losses(profile);
	char *gaps __free = summary_gaps(profile);
	const char *advice[] = { summary_loss_advice(profile), summary_storm(profile),
				 summary_unexplained(profile), gaps, gaps ? GAPS_ADVICE : NULL };

	fprintf(out, "%s%s\n", prefix, source);
	if (system)
		fprintf(out, "%s%s\n", prefix, system);
	fprintf(out, "%s%s\n", prefix, losses);
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++)
		if (advice[i])
			fprintf(out, "%s%s\n", prefix, advice[i]);
}

void summary_add_totals(struct json_object *object, const struct profile_totals *totals)
{
	struct json_object *contexts;

	json_add_count(object, "total", totals->weight);
	json_add_count(object, "masked", totals->masked);
	contexts = json_add_object(object, "contexts");
	for (int context = 0; context < CONTEXT_COUNT; context++)
		json_add_count(contexts, context_names[context], totals->by_context[context]);
}

static void add_losses(struct json_object *object, const struct loss *loss)
{
	json_add_count(object, "full", loss->full);
	json_add_count(object, "missed", loss->missed);
	json_add_count(object, "throttled", loss->throttled);
	json_add_count(object, "events", loss->events);
	json_add_count(object, "storm", loss->storm);
}

static void add_gaps(struct json_object *array, const struct profile *profile)
{
	struct gaps gaps = gaps_rank(profile);

	vector_for_each(gap, &gaps.list) {
		struct json_object *row = json_append_object(array);

		json_add_string(row, "module", gap->module);
		json_add_count(row, "weight", gap->weight);
	}
	free(gaps.list.items);
}

void summary_add_json(struct json_object *object, const struct profile *profile)
{
	const struct origin *origin = profile->origin;
	struct json_object *cpus;

	json_add_string(object, "source", origin->name);
	json_add_string(object, "kernel", origin->kernel_release);
	json_add_string(object, "machine", origin->machine);
	json_add_string(object, "unit", unit_names[profile->unit].name);
	if (profile->unit == UNIT_EVENTS)
		json_add_count(object, "samples", profile->count);
	json_add_count(object, "hz", origin->hz);
	json_add_count(object, "duration_ns", duration_ns(profile));
	if (origin->is_dated) {
		json_add_count(object, "since_unix_ns", period_of(profile).from_ns);
		json_add_count(object, "until_unix_ns", period_of(profile).to_ns);
	}
	summary_add_totals(object, &profile->totals);
	json_add_count(object, "shown", profile->shown);
	json_add_count(object, "truncated", profile->truncated);
	json_add_count(object, "guessed", profile->guessed);
	add_gaps(json_add_array(object, "no_frame_records"), profile);
	add_losses(json_add_object(object, "lost"), &profile->loss);
	json_add_count(object, "ticks", all_ticks(profile));

	cpus = json_add_array(object, "cpus");
	vector_for_each(totals, &profile->cpus) {
		struct json_object *cpu;

		if (!totals->weight)
			continue;
		cpu = json_append_object(cpus);
		json_add_count(cpu, "cpu", totals - profile->cpus.items);
		summary_add_totals(cpu, totals);
	}
}
