// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/history.h"

#include "base/append.h"
#include "view/json.h"
#include "view/listing.h"

#define TIME_COLUMNS 5
#define TASK_COLUMNS 15
/* Shorter stalls are too common to be news; the JSON has them all. */
#define MIN_STALL_NS NSEC_PER_MSEC
#define NOTE "%*s"
#define INDENT TIME_COLUMNS + 2, ""

static const char *bar_for(struct load load)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	size_t level = load_percent(load) / 100 * ARRAY_SIZE(bars);

	return load.all_ns ? bars[min(level, ARRAY_SIZE(bars) - 1)] : " ";
}

static void list_share(struct listing *listing, const struct shares *shares, size_t index,
		       struct load load, int columns)
{
	const struct share *share = index < shares->list.count ? &shares->list.items[index] : NULL;
	char *name __free = NULL;

	if (!share) {
		listing_printf(listing, "%*s", columns ? columns + 8 : 0, "");
		return;
	}
	name = share->function ? function_describe(share->function) : xstrdup(share->name);
	listing_printf(listing, " %5.1f%% ", percent(share->ns, load.all_ns));
	if (columns)
		listing_column(listing, name, columns);
	else
		listing_printf(listing, "%s", name);
}

static void list_notes(struct listing *listing, const struct row *row)
{
	if (row->stall_ns >= MIN_STALL_NS) {
		char *name __free = function_describe(row->stall_in);

		listing_line(listing, NOTE "%s interrupts waited %s for %s", INDENT,
			     format_time("%T", row->stall_at_ns).text,
			     format_duration(row->stall_ns).text, name);
	}
	if (row->lost_ns)
		listing_line(listing, NOTE "lost %.2f%% of the samples", INDENT,
			     percent(row->lost_ns, row->lost_ns + row->load.all_ns));
}

static void list_row(struct listing *listing, const struct timeline *timeline,
		     const struct row *row, size_t limit)
{
	struct shares tasks = row_tasks(row), functions = row_functions(row);
	struct peak peak = timeline_peak(timeline, row);
	size_t count = min(limit, max(tasks.list.count, functions.list.count));
	struct formatted at = format_time(
		peak.period.to_ns - peak.period.from_ns == NSEC_PER_MINUTE ? "%R" : "%T",
		peak.period.from_ns);

	listing_line(listing, "%s  ", format_time("%R", row->period.from_ns).text);
	for (size_t i = 0; i < TIMELINE_CELLS; i++)
		listing_printf(listing, "%s", bar_for(row->cells[i]));
	listing_printf(listing, " %5.1f%%", load_percent(row->load));
	if (row->load.busy_ns)
		listing_printf(listing, " %4.0f%% %-8s", load_percent(peak.load), at.text);
	for (size_t i = 0; i < count; i++) {
		if (i)
			listing_line(listing, "%*s", TIME_COLUMNS + 2 + TIMELINE_CELLS + 22, "");
		list_share(listing, &tasks, i, row->load, TASK_COLUMNS);
		list_share(listing, &functions, i, row->load, 0);
	}
	list_notes(listing, row);
	free(tasks.list.items);
	free(functions.list.items);
}

static void list_hiatus(struct listing *listing, const struct hiatus *hiatus)
{
	struct period period = hiatus->period;
	char *when __free = period_describe(period);

	listing_line(listing, NOTE, INDENT);
	if (period.from_ns < period.to_ns)
		listing_printf(listing, "gap of %s, %s%s",
			       format_span(period.to_ns - period.from_ns).text, when,
			       hiatus->boot ? "; " : "");
	else
		listing_printf(listing, "%s ", format_time("%T", period.to_ns).text);
	if (hiatus->boot)
		listing_printf(listing, "rebooted into Linux %s", hiatus->boot);
}

static void list_board(struct listing *listing, const struct timeline *timeline, size_t limit)
{
	const struct origin *first = &timeline->first;
	struct formatted last_day = {};
	size_t told = 0;

	listing_printf(listing, "%s", timeline->host);
	if (first->kernel_release)
		listing_printf(listing, ": Linux %s%s%s", first->kernel_release,
			       first->machine ? " on " : "", first->machine ?: "");
	listing_line(listing, "%-*s  %-*s %6s %5s %-8s %6s %-*s %6s %s", TIME_COLUMNS, "time",
		     TIMELINE_CELLS, "load", "busy", "peak", "at", "", TASK_COLUMNS, "task", "",
		     "function");
	vector_for_each(each, &timeline->rows) {
		const struct row *row = *each;
		struct formatted day;

		if (!row)
			continue;
		while (told < timeline->hiatuses.count &&
		       timeline->hiatuses.items[told].period.from_ns <= row->period.from_ns)
			list_hiatus(listing, &timeline->hiatuses.items[told++]);
		day = format_time("%a %F", row->period.from_ns);
		if (strcmp(day.text, last_day.text))
			listing_line(listing, "%s", day.text);
		last_day = day;
		list_row(listing, timeline, row, limit);
	}
	while (told < timeline->hiatuses.count)
		list_hiatus(listing, &timeline->hiatuses.items[told++]);
	if (timeline->lost_records)
		listing_line(listing, "Lost %" PRIu64 " other records or damaged chunks.",
			     timeline->lost_records);
	if (timeline->is_unsynchronised)
		listing_line(listing, "Some times are from a clock that was not synchronised.");
}

void history_print(FILE *out, const struct history *history, size_t limit)
{
	char *extent __free = period_describe(history->extent);
	char *period __free = period_describe(history->period);
	struct listing listing = {};

	listing_printf(&listing, "%s: %s, a row for each %s", history->name, period,
		       format_span(history->step_ns).text);
	if (strcmp(extent, period))
		listing_line(&listing, "It has samples %s.", extent);
	listing_line(&listing, "Shares are of all CPUs' time, estimated from samples.");
	listing_print(&listing, out);
	vector_for_each(board, &history->boards) {
		if (!(*board)->rows.count)
			continue;
		list_board(&listing, *board, limit);
		listing_flush(&listing, out);
	}
}

static void add_period(struct json_object *object, struct period period)
{
	json_add_count(object, "since_unix_ns", period.from_ns);
	json_add_count(object, "until_unix_ns", period.to_ns);
}

static void add_shares(struct json_object *array, struct shares shares, struct load load,
		       size_t limit)
{
	for (size_t i = 0; i < min(limit, shares.list.count); i++) {
		const struct share *share = &shares.list.items[i];
		struct json_object *item = json_append_object(array);
		struct subject subject = { .name = share->name, .function = share->function };

		json_add_subject(item, &subject);
		json_add_count(item, "ns", share->ns);
		json_add_real(item, "percent", percent(share->ns, load.all_ns));
	}
	free(shares.list.items);
}

static void add_peaks(struct json_object *object, const struct timeline *timeline,
		      const struct row *row)
{
	struct peak peak = timeline_peak(timeline, row);
	struct json_object *child = json_add_object(object, "peak");

	add_period(child, peak.period);
	json_add_real(child, "busy_percent", load_percent(peak.load));
	if (!row->stall_ns) {
		json_add_string(object, "longest_stall", NULL);
		return;
	}
	child = json_add_object(object, "longest_stall");
	json_add_count(child, "ns", row->stall_ns);
	json_add_count(child, "unix_ns", row->stall_at_ns);
	json_add_string(child, "function", row->stall_in->name);
	json_add_string(child, "module", row->stall_in->module);
}

static void add_row(struct json_object *object, const struct timeline *timeline,
		    const struct row *row, size_t limit)
{
	struct json_object *child;

	add_period(object, row->period);
	json_add_count(object, "sampled_ns", row->load.all_ns);
	json_add_count(object, "busy_ns", row->load.busy_ns);
	json_add_real(object, "busy_percent", load_percent(row->load));
	json_add_count(object, "masked_ns", row->masked_ns);
	json_add_count(object, "lost_ns", row->lost_ns);
	child = json_add_object(object, "contexts_ns");
	for (enum context context = 0; context < CONTEXT_UNKNOWN; context++)
		if (!context_is_wait(context))
			json_add_count(child, context_names[context], row->by_context[context]);
	child = json_add_array(object, "chart");
	for (const struct load *cell = row->cells; cell < row->cells + TIMELINE_CELLS; cell++)
		json_object_array_add(child,
				      cell->all_ns ? json_new_real(load_percent(*cell)) : NULL);
	add_peaks(object, timeline, row);
	add_shares(json_add_array(object, "tasks"), row_tasks(row), row->load, limit);
	add_shares(json_add_array(object, "functions"), row_functions(row), row->load, limit);
}

static void add_board(struct json_object *object, const struct timeline *timeline, size_t limit)
{
	struct json_object *array;

	json_add_string(object, "host", timeline->host);
	json_add_string(object, "kernel", timeline->first.kernel_release);
	json_add_string(object, "machine", timeline->first.machine);
	json_add_bool(object, "synchronised", !timeline->is_unsynchronised);
	json_add_count(object, "lost_records", timeline->lost_records);
	array = json_add_array(object, "rows");
	vector_for_each(row, &timeline->rows)
		if (*row)
			add_row(json_append_object(array), timeline, *row, limit);
	array = json_add_array(object, "gaps");
	vector_for_each(hiatus, &timeline->hiatuses) {
		struct json_object *gap = json_append_object(array);

		add_period(gap, hiatus->period);
		json_add_string(gap, "rebooted_into", hiatus->boot);
	}
}

void history_print_json(FILE *out, const struct history *history, size_t limit)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct json_object *hosts;

	json_add_string(root, "source", history->name);
	add_period(root, history->period);
	add_period(json_add_object(root, "extent"), history->extent);
	json_add_count(root, "step_ns", history->step_ns);
	json_add_count(root, "unreadable_files", history->unreadable);
	hosts = json_add_array(root, "hosts");
	vector_for_each(board, &history->boards)
		if ((*board)->rows.count)
			add_board(json_append_object(hosts), *board, limit);
	json_print(out, root);
}
