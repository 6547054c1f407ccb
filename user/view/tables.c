// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/tables.h"

#include "base/text.h"
#include "view/summary.h"

/* A longer name of a module pushes its own line's function to the right, and no other. */
#define MAX_MODULE_COLUMNS 20
#define MAX_PROGRAM_COLUMNS 28
#define SHARE_COLUMNS 7

/* Rare ones come last, and only if there is such time, so that the others keep their places. */
static const struct cpu_column {
	const char *heading;
	enum context context; /* CONTEXT_COUNT for masked time */
	bool is_rare;
} cpu_columns[] = {
	{ "user", CONTEXT_USER, false },
	{ "kernel", CONTEXT_TASK, false },
	{ "softirq", CONTEXT_SOFTIRQ, false },
	{ "hardirq", CONTEXT_HARDIRQ, false },
	{ "idle", CONTEXT_IDLE, false },
	{ "masked", CONTEXT_COUNT, false },
	{ "unexplained", CONTEXT_UNEXPLAINED, true },
	{ "guest", CONTEXT_GUEST, true },
	{ "unknown", CONTEXT_UNKNOWN, true },
};

static u64 column_weight(const struct cpu_column *column, const struct profile_totals *totals)
{
	if (column->context == CONTEXT_COUNT)
		return totals->masked;
	return totals->by_context[column->context];
}

/* 0 if it is left out. */
static int column_width(const struct cpu_column *column, const struct profile *profile)
{
	if (column->context == CONTEXT_COUNT && !knows_masking(profile))
		return 0;
	if (column->is_rare && !column_weight(column, &profile->totals))
		return 0;
	return max((int)strlen(column->heading), SHARE_COLUMNS);
}

static void head_waits(struct listing *listing)
{
	for (int context = CONTEXT_SLEEPING; context_is_wait(context); context++)
		listing_printf(listing, "  %s", context_names[context]);
}

static void add_waits(struct listing *listing, const struct profile_totals *totals)
{
	for (int context = CONTEXT_SLEEPING; context_is_wait(context); context++)
		listing_printf(listing, "  %*s", (int)strlen(context_names[context]),
			       format_duration(totals->by_context[context]).text);
}

static void add_cpu(struct listing *listing, const struct profile *profile,
		    const struct subject *subject, const struct profile_totals *totals)
{
	struct line *line = listing_add(listing, subject);

	listing_printf(listing, "%-7s", subject ? subject->name : "all");
	if (profile->options.off_cpu) {
		add_waits(listing, totals);
		return;
	}
	line->meter = xduplicate(totals, sizeof(*totals));
	for (size_t i = 0; i < ARRAY_SIZE(cpu_columns); i++) {
		int width = column_width(&cpu_columns[i], profile);

		if (width)
			listing_printf(
				listing, " %*.1f%%", width - 1,
				percent(column_weight(&cpu_columns[i], totals), totals->weight));
	}
}

static void head_cpus(struct listing *listing, const struct profile *profile)
{
	listing_printf(listing, "%-7s", "cpu");
	if (profile->options.off_cpu) {
		head_waits(listing);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(cpu_columns); i++) {
		int width = column_width(&cpu_columns[i], profile);

		if (width)
			listing_printf(listing, " %*s", width, cpu_columns[i].heading);
	}
}

static u64 kernel_weight(const struct profile_totals *totals)
{
	u64 weight = 0;

	for (int context = 0; context < CONTEXT_COUNT; context++)
		if (context_is_kernel(context) || context_is_wait(context))
			weight += totals->by_context[context];
	return weight;
}

/* How many CPUs spent more in the kernel than @cpu, or as much and have a lower number. */
static size_t count_busier(const struct profile *profile, const struct profile_totals *cpu)
{
	size_t count = 0;

	vector_for_each(other, &profile->cpus)
		if (other->weight)
			count += kernel_weight(other) > kernel_weight(cpu) ||
				 (kernel_weight(other) == kernel_weight(cpu) && other < cpu);
	return count;
}

void list_cpus(struct listing *listing, const struct profile *profile, size_t limit)
{
	size_t seen = 0;

	head_cpus(listing, profile);
	add_cpu(listing, profile, NULL, &profile->totals);
	vector_for_each(totals, &profile->cpus) {
		struct profile_key key = { .cpu = totals - profile->cpus.items };
		struct subject cpu = subject_of_key(GROUP_CPU, &key);

		if (!totals->weight)
			continue;
		seen++;
		if (count_busier(profile, totals) < limit)
			add_cpu(listing, profile, &cpu, totals);
	}
	listing_add_rest(listing, seen, limit);
}

struct layout {
	const struct profile *profile;
	enum group group;
	int weight_columns, module_columns;
};

static int columns_of(const char *text)
{
	bool is_program = text_starts_with(text, PROGRAM_PREFIX);
	int used;

	text_fit(text, is_program ? MAX_PROGRAM_COLUMNS : MAX_MODULE_COLUMNS, &used);
	return used;
}

static const char *module_of(const struct rank *rank)
{
	return *rank->subject.function->label ? rank->subject.function->label : "-";
}

static struct layout lay_out(const struct profile *profile, const struct ranking *ranking,
			     size_t count)
{
	struct layout layout = { profile, ranking->group, columns_of("samples"), 0 };
	struct formatted widest = format_weight(profile->unit, profile->totals.weight);

	layout.weight_columns = max(layout.weight_columns, columns_of(widest.text));
	layout.weight_columns = max(layout.weight_columns, columns_of(unit_heading(profile->unit)));
	if (ranking->group != GROUP_FUNCTION)
		return layout;
	layout.module_columns = columns_of("module");
	for (size_t i = 0; i < count; i++) {
		int columns = columns_of(module_of(ranking->ranks.items[i]));

		layout.module_columns = max(layout.module_columns, columns);
	}
	return layout;
}

static void head_ranks(struct listing *listing, const struct layout *layout)
{
	const struct profile *profile = layout->profile;

	if (group_nests(layout->group)) {
		listing_printf(listing, "%7s %7s", "self", "total");
	} else if (profile->options.off_cpu) {
		listing_printf(listing, "%7s", "share");
		head_waits(listing);
	} else {
		listing_printf(listing, "%7s %7s", "share", "kernel");
	}
	if (knows_masking(profile))
		listing_printf(listing, " %7s", "masked");
	listing_printf(listing, " %*s  ", layout->weight_columns, unit_heading(profile->unit));
	if (layout->module_columns)
		listing_printf(listing, "%-*s  ", layout->module_columns, "module");
	listing_printf(listing, "%s", group_name(layout->group));
}

static void add_rank(struct listing *listing, const struct layout *layout, const struct rank *rank)
{
	const struct profile *profile = layout->profile;
	char *name __free = subject_brief(&rank->subject);
	u64 whole = profile->totals.weight;

	listing_add(listing, &rank->subject);
	listing_printf(listing, "%6.2f%%", percent(rank->self.weight, whole));
	if (group_nests(layout->group))
		listing_printf(listing, " %6.2f%%", percent(rank->total, whole));
	else if (profile->options.off_cpu)
		add_waits(listing, &rank->self);
	else
		listing_printf(listing, " %6.2f%%", percent(kernel_weight(&rank->self), whole));
	if (knows_masking(profile))
		listing_printf(listing, " %6.2f%%", percent(rank->self.masked, whole));
	listing_printf(listing, " %*s  ", layout->weight_columns,
		       format_weight(profile->unit, rank->self.weight).text);
	if (layout->module_columns)
		listing_printf(listing, "%s%*s  ", module_of(rank),
			       layout->module_columns - columns_of(module_of(rank)), "");
	listing_printf(listing, "%s", name);
}

void list_ranking(struct listing *listing, const struct profile *profile,
		  const struct ranking *ranking, size_t limit)
{
	size_t count = min(limit, ranking->ranks.count);
	struct layout layout = lay_out(profile, ranking, count);

	head_ranks(listing, &layout);
	for (size_t i = 0; i < count; i++)
		add_rank(listing, &layout, ranking->ranks.items[i]);
	listing_add_rest(listing, ranking->ranks.count, limit);
}
