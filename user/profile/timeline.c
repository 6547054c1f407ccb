// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/timeline.h"

#include "base/cache.h"

/* Within a source, a CPU says something at least once in IDLE_SUM_NS, unless a filter hid it. */
#define MIN_SILENCE_NS (3 * IDLE_SUM_NS)
/* Between the files of one run there is less than a tick, at any rate. */
#define MIN_GAP_NS (2 * NSEC_PER_SEC)

struct counters {
	const struct row *row;
	u64 *task, *function;
};

struct timeline_shortcuts {
	CACHE(struct likeness, struct counters, 12) cache;
};

static const struct charge_options as_reported;

static u64 slot_ns(const struct timeline *timeline)
{
	return timeline->step_ns > 10 * NSEC_PER_MINUTE ? NSEC_PER_MINUTE : IDLE_SUM_NS;
}

static size_t nr_slots(const struct timeline *timeline)
{
	return timeline->step_ns / slot_ns(timeline);
}

static struct row *row_at(struct timeline *timeline, u64 unix_ns)
{
	u64 since_ns = unix_ns - min(unix_ns, timeline->start_ns);
	size_t index = min(since_ns / timeline->step_ns, (u64)TIMELINE_MAX_ROWS);
	u64 from_ns = timeline->start_ns + index * timeline->step_ns;
	struct row **row;

	vector_reserve(&timeline->rows, index + 1);
	timeline->rows.count = max(timeline->rows.count, index + 1);
	row = &timeline->rows.items[index];
	if (!*row) {
		*row = xcalloc(1, sizeof(**row) + nr_slots(timeline) * sizeof(struct load));
		(*row)->period = (struct period){ from_ns, from_ns + timeline->step_ns };
	}
	return *row;
}

static void load_add(struct load *load, u64 ns, bool is_busy)
{
	load->all_ns += ns;
	load->busy_ns += is_busy ? ns : 0;
}

static const struct function *function_of(const struct sample *sample)
{
	struct frame markers[2];

	return charge_frames(&as_reported, sample, markers).frames->symbol->function;
}

static const struct counters *counters_of(struct timeline *timeline, struct row *row,
					  const struct event *event)
{
	const struct likeness key = likeness_of(event);
	__auto_type slot = cache_slot(&timeline->shortcuts->cache, &key);

	if (!cache_holds(slot, &key) || slot->value.row != row) {
		const struct value *task __scoped(value_put) =
			charge_label(&as_reported, event, LABEL_TASK);
		const struct function *function = function_of(&event->sample);
		const char *name = task ? task->name : MARKER_NONE;

		slot->key = key;
		slot->value = (struct counters){
			row, table_intern(&row->tasks, name, strlen(name), sizeof(u64), NULL),
			table_intern(&row->functions, &function, sizeof(function), sizeof(u64),
				     NULL)
		};
	}
	return &slot->value;
}

static void note_stall(struct row *row, const struct sample *sample, u64 unix_ns)
{
	if (sample->late_ns <= row->stall_ns ||
	    !(sample->flags & SAMPLE_MASKED || sample->context == CONTEXT_HARDIRQ))
		return;
	row->stall_ns = sample->late_ns;
	row->stall_at_ns = unix_ns;
	row->stall_in = function_of(sample);
}

static void add_sample(struct timeline *timeline, const struct event *event, u64 unix_ns)
{
	const struct sample *sample = &event->sample;
	struct row *row = row_at(timeline, unix_ns);
	u64 ns = sample->weight * NSEC_PER_SEC / timeline->origin.hz;
	u64 into_ns = min(unix_ns - min(unix_ns, row->period.from_ns), timeline->step_ns - 1);
	bool is_busy = charge_shows(&as_reported, sample->context);
	const struct counters *counters;

	load_add(&row->load, ns, is_busy);
	load_add(&row->cells[into_ns / (timeline->step_ns / TIMELINE_CELLS)], ns, is_busy);
	load_add(&row->slots[into_ns / slot_ns(timeline)], ns, is_busy);
	row->by_context[sample->context] += ns;
	row->masked_ns += sample->flags & SAMPLE_MASKED ? ns : 0;
	if (!is_busy)
		return;
	note_stall(row, sample, unix_ns);
	counters = counters_of(timeline, row, event);
	*counters->task += ns;
	*counters->function += ns;
}

static void add_hiatus(struct timeline *timeline, u64 from_ns, u64 to_ns, const char *boot)
{
	from_ns = min(from_ns, to_ns);
	*vector_add(&timeline->hiatuses) = (struct hiatus){ { from_ns, to_ns }, boot };
}

/* Within a boot, what came before a synchronised clock has been given that clock's times. */
static void note_clock(struct timeline *timeline)
{
	const struct origin *origin = &timeline->origin;

	timeline->is_unsynchronised |= timeline->has_rebooted && timeline->is_in_doubt;
	timeline->is_in_doubt = origin->history && !(origin->features & ORIGIN_SYNCHRONISED);
}

static void note_time(struct timeline *timeline, u64 unix_ns)
{
	const struct origin *origin = &timeline->origin;
	u64 last_ns = timeline->last_ns;

	if (timeline->source_is_new) {
		u64 start_ns = min(origin->start_unix_ns, unix_ns);
		const char *boot = timeline->has_rebooted ? origin->kernel_release ?: "" : NULL;

		if (last_ns && (boot || start_ns > last_ns + MIN_GAP_NS))
			add_hiatus(timeline, last_ns, start_ns, boot);
		period_widen(&timeline->covered, start_ns);
		note_clock(timeline);
		timeline->source_is_new = timeline->has_rebooted = false;
	} else if (unix_ns > last_ns + MIN_SILENCE_NS) {
		add_hiatus(timeline, last_ns, unix_ns, NULL);
	}
	timeline->last_ns = max(last_ns, unix_ns);
	period_widen(&timeline->covered, unix_ns);
}

static int timeline_put(struct sink *sink, struct event *event)
{
	struct timeline *timeline = container_of(sink, struct timeline, sink);
	u64 unix_ns = event->time_ns + origin_calendar_offset(&timeline->origin);

	if (event->type == EVENT_SAMPLE) {
		note_time(timeline, unix_ns);
		add_sample(timeline, event, unix_ns);
	} else if (event->type == EVENT_LOSS) {
		const struct loss *loss = &event->loss;

		timeline->lost_records += loss->events;
		if (lost_ticks(loss))
			row_at(timeline, unix_ns)->lost_ns +=
				lost_ticks(loss) * NSEC_PER_SEC / timeline->origin.hz;
	}
	return 0;
}

void timeline_begin_source(struct timeline *timeline, const struct origin *origin)
{
	const char *boot_id = timeline->origin.boot_id;

	if (!timeline->first.hz)
		timeline->first = *origin;
	timeline->has_rebooted |= boot_id && origin->boot_id && boot_id != origin->boot_id;
	timeline->origin = *origin;
	timeline->source_is_new = true;
}

static int by_start(const void *first, const void *second)
{
	const struct hiatus *a = first, *b = second;

	return compare(a->period.from_ns, b->period.from_ns) ?:
		       compare(a->period.to_ns, b->period.to_ns);
}

void timeline_finish(struct timeline *timeline, struct period period)
{
	struct period covered = timeline->covered;

	if (covered.from_ns > period.from_ns + MIN_SILENCE_NS)
		add_hiatus(timeline, period.from_ns, covered.from_ns, NULL);
	if (covered.to_ns && period.to_ns > covered.to_ns + MIN_SILENCE_NS)
		add_hiatus(timeline, covered.to_ns, period.to_ns, NULL);
	timeline->is_unsynchronised |= timeline->is_in_doubt;
	vector_sort(&timeline->hiatuses, by_start);
}

struct timeline *timeline_create(const char *host, u64 from_ns, u64 step_ns)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	u64 local_ns = from_ns + NSEC_PER_DAY + calendar_zone_ns(from_ns);

	timeline->sink.put = timeline_put;
	timeline->host = host;
	timeline->step_ns = step_ns;
	timeline->start_ns = from_ns - min(from_ns, local_ns % NSEC_PER_DAY % step_ns);
	timeline->shortcuts = xcalloc(1, sizeof(*timeline->shortcuts));
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	vector_for_each(row, &timeline->rows) {
		if (!*row)
			continue;
		table_clear(&(*row)->tasks);
		table_clear(&(*row)->functions);
		free(*row);
	}
	free(timeline->rows.items);
	free(timeline->hiatuses.items);
	free(timeline->shortcuts);
	free(timeline);
}

struct peak timeline_peak(const struct timeline *timeline, const struct row *row)
{
	const struct load *end = row->slots + nr_slots(timeline), *best = NULL;
	u64 fullest_ns = 0, from_ns;

	for (const struct load *slot = row->slots; slot < end; slot++)
		fullest_ns = max(fullest_ns, slot->all_ns);
	/* A slot at a run's edge may have a few samples, all of them busy. */
	for (const struct load *slot = row->slots; slot < end; slot++)
		if (2 * slot->all_ns >= fullest_ns &&
		    (!best || load_percent(*slot) > load_percent(*best)))
			best = slot;
	best = best ?: row->slots;
	from_ns = row->period.from_ns + (best - row->slots) * slot_ns(timeline);
	return (struct peak){ { from_ns, from_ns + slot_ns(timeline) }, *best };
}

static int by_falling_time(const void *first, const void *second)
{
	const struct share *a = first, *b = second;

	return compare(b->ns, a->ns) ?: strcmp(a->name, b->name);
}

struct shares row_tasks(const struct row *row)
{
	struct shares shares = {};
	const u64 *ns;

	table_for_each(ns, &row->tasks)
		*vector_add(&shares.list) = (struct share){ table_key(ns), NULL, *ns };
	vector_sort(&shares.list, by_falling_time);
	return shares;
}

struct shares row_functions(const struct row *row)
{
	struct shares shares = {};
	const u64 *ns;

	table_for_each(ns, &row->functions) {
		const struct function *function = *(const struct function *const *)table_key(ns);

		*vector_add(&shares.list) = (struct share){ function->name, function, *ns };
	}
	vector_sort(&shares.list, by_falling_time);
	return shares;
}
