// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/coverage.h"

#include "base/text.h"

static struct covered *present(const struct coverage *coverage)
{
	return &coverage->sources.items[coverage->sources.count - 1];
}

void coverage_begin_source(struct coverage *coverage, const struct origin *origin)
{
	*vector_add(&coverage->sources) = (struct covered){ *origin, origin->start_ns };
}

/* A run reads the calendar once, so its files agree on it to the nanosecond. */
static bool is_same_run(const struct origin *a, const struct origin *b)
{
	return a->start_unix_ns && origin_calendar_offset(a) == origin_calendar_offset(b);
}

static bool was_covered(const struct coverage *coverage, u64 time_ns)
{
	const struct covered *now = present(coverage);

	/* An agent's files never overlap, though one may tell late of a time in the last. */
	if (now->origin.history)
		return false;
	for (const struct covered *earlier = coverage->sources.items; earlier < now; earlier++)
		if (is_same_run(&earlier->origin, &now->origin) &&
		    time_ns >= earlier->origin.start_ns && time_ns <= earlier->end_ns)
			return true;
	return false;
}

bool coverage_take_any(struct coverage *coverage, const struct event *event)
{
	struct covered *now = present(coverage);

	now->end_ns = max(now->end_ns, event->time_ns);
	if (event->type == EVENT_MARK && coverage->marks.count < COVERAGE_MAX_MARKS)
		*vector_add(&coverage->marks) =
			(struct covered_mark){ coverage_occasion(coverage, event->time_ns),
					       text_intern(event->mark) };
	if ((event->type != EVENT_DELAY && event->type != EVENT_LOSS) ||
	    was_covered(coverage, event->time_ns))
		return false;
	if (event->type == EVENT_LOSS) {
		coverage->lost_records += event->loss.events;
		return false;
	}
	coverage->voided += !!(event->delay->flags & DELAY_VOID);
	return true;
}

struct occasion coverage_occasion(const struct coverage *coverage, u64 time_ns)
{
	const struct origin *origin = &present(coverage)->origin;
	u64 since_ns = time_ns - min(time_ns, origin->start_ns);

	return (struct occasion){
		.source = origin->name,
		.time_ns = time_ns,
		.since_ns = since_ns,
		.unix_ns = origin->start_unix_ns ?
				   origin->start_unix_ns + time_ns - origin->start_ns :
				   0,
	};
}

static int by_run_and_start(const void *first, const void *second)
{
	const struct origin *a = first, *b = second;

	return compare(origin_calendar_offset(a), origin_calendar_offset(b)) ?:
		       compare(a->start_ns, b->start_ns);
}

u64 coverage_duration_ns(const struct coverage *coverage)
{
	size_t count = coverage->sources.count;
	struct covered *all __free = xduplicate(coverage->sources.items, count * sizeof(*all));
	u64 duration_ns = 0, until_ns = 0;

	qsort(all, count, sizeof(*all), by_run_and_start);
	for (size_t i = 0; i < count; i++) {
		if (!i || !is_same_run(&all[i - 1].origin, &all[i].origin))
			until_ns = 0;
		until_ns = max(until_ns, all[i].origin.start_ns);
		duration_ns += all[i].end_ns - min(all[i].end_ns, until_ns);
		until_ns = max(until_ns, all[i].end_ns);
	}
	return duration_ns;
}

void coverage_clear(struct coverage *coverage)
{
	free(coverage->sources.items);
	free(coverage->marks.items);
	*coverage = (struct coverage){};
}
