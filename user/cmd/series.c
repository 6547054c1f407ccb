// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/series.h"

#include "base/append.h"
#include "base/error.h"
#include "base/progress_files.h"
#include "base/text.h"

#define MAX_LISTED 3
/* A view may count on these only if every file has them. */
#define COMMON_FEATURES (ORIGIN_TIMES | ORIGIN_LATENESS | ORIGIN_IRQS | ORIGIN_SYNCHRONISED)

struct series {
	struct source source;
	struct parts *parts;
	size_t next_part;
	struct table runs; /* the time up to which each has been read, by its calendar's offset */

	/* Of the part that is being read: */
	struct source *part;
	struct stage adapter;
	u64 offset_ns;
	u32 hz;		 /* if its ticks become nanoseconds */
	u64 repeated_ns; /* its events before this were in an earlier part */
	u64 *read_ns;
};

static int adapter_put(struct sink *sink, struct event *event)
{
	struct series *self = container_of(sink, struct series, adapter.sink);
	struct event adapted = *event;

	/* A flight recorder marks each trigger in one file alone. */
	if (event->time_ns < self->repeated_ns && event->type != EVENT_MARK &&
	    (event->type != EVENT_LOSS || event->cpu != CPU_UNKNOWN))
		return 0;
	*self->read_ns = max(*self->read_ns, event->time_ns + 1);
	adapted.time_ns = max(event->time_ns + self->offset_ns, self->source.origin.start_ns);
	if (self->hz && event->type == EVENT_SAMPLE)
		adapted.sample.weight =
			(event->sample.weight * NSEC_PER_SEC + self->hz / 2) / self->hz;
	return sink_put(self->adapter.next, &adapted);
}

static int open_next(struct series *self)
{
	struct part *part = self->parts->chosen.items[self->next_part++];
	u64 run = origin_calendar_offset(&part->origin);

	self->part = parts_open(self->parts, part);
	if (!self->part)
		return -1;
	self->offset_ns =
		self->source.origin.is_dated ? origin_calendar_offset(&self->part->origin) : 0;
	self->hz = self->source.origin.unit != part->origin.unit ? part->origin.hz : 0;
	/* The files of one flight recorder overlap, and agree on the calendar to the nanosecond. */
	self->read_ns = table_intern(&self->runs, &run, sizeof(run), sizeof(u64), NULL);
	self->repeated_ns =
		part->origin.start_unix_ns && !part->origin.history ? *self->read_ns : 0;
	return 0;
}

static int finish(struct series *self, struct sink *sink)
{
	struct event loss = { .type = EVENT_LOSS,
			      .cpu = CPU_UNKNOWN,
			      .time_ns = self->source.origin.start_ns,
			      .loss.events = self->parts->unreadable };

	progress_next_file(NULL, 0, 0);
	if (loss.loss.events && sink_put(sink, &loss))
		return -1;
	return parts_check_found(self->parts);
}

static int series_read(struct source *source, struct sink *sink)
{
	struct series *self = container_of(source, struct series, source);
	int more;

	if (!self->part && self->next_part == self->parts->chosen.count)
		return finish(self, sink);
	if (!self->part && open_next(self))
		return -1;
	self->adapter.next = sink;
	more = self->part->read(self->part, &self->adapter.sink);
	if (!more)
		source_destroy(take(self->part));
	return more < 0 ? -1 : 1;
}

static void series_destroy(struct source *source)
{
	struct series *self = container_of(source, struct series, source);

	if (self->part)
		source_destroy(self->part);
	table_clear(&self->runs);
	free(self);
}

/* The different values of the string at @offset in the origins, as "a, b"; or NULL. */
static const char *list_distinct(const struct parts *parts, size_t offset)
{
	struct table seen __cleanup(table_clear) = {};
	char *list __free = NULL;

	vector_for_each(part, &parts->chosen) {
		const char *text = *(const char **)((char *)&(*part)->origin + offset);
		bool added = false;

		if (text)
			table_intern(&seen, text, strlen(text), 0, &added);
		if (added && seen.count <= MAX_LISTED)
			append(&list, "%s%s", list ? ", " : "", text);
	}
	if (seen.count > MAX_LISTED)
		append(&list, " and %zu more", seen.count - MAX_LISTED);
	return list ? text_intern(list) : NULL;
}

static void merge_origin(struct origin *sum, const struct origin *own)
{
	sum->features = ((sum->features | own->features) & ~COMMON_FEATURES) |
			(sum->features & own->features);
	sum->labels |= own->labels;
	sum->depth = max(sum->depth, own->depth);
	sum->min_wait_ns = max(sum->min_wait_ns, own->min_wait_ns);
	sum->sums_periods |= own->sums_periods;
	sum->period = sum->period == own->period ? sum->period : 0;
	sum->is_dated &= own->start_unix_ns || own->history;
}

static int weigh_by_time(struct origin *origin, const struct parts *parts)
{
	vector_for_each(part, &parts->chosen) {
		if (!(*part)->origin.hz)
			return fail(
				"%s does not tell its rate, so it cannot be weighed against the others; read it alone",
				(*part)->path);
		origin->period = max(origin->period, NSEC_PER_SEC / (*part)->origin.hz);
	}
	origin->unit = UNIT_NANOSECONDS;
	origin->hz = 0;
	return 0;
}

static int describe(struct origin *origin, const struct parts *parts, bool by_time)
{
	const struct part *first = parts->chosen.items[0];

	*origin = first->origin;
	origin->is_dated = true;
	vector_for_each(part, &parts->chosen) {
		if ((*part)->origin.unit != origin->unit)
			return fail("cannot add the %s of %s to the %s of %s; read each alone",
				    unit_names[(*part)->origin.unit].name, (*part)->path,
				    unit_names[origin->unit].name, first->path);
		by_time |= (*part)->origin.hz != origin->hz;
		merge_origin(origin, &(*part)->origin);
	}
	origin->name = parts->name;
	origin->kernel_release = list_distinct(parts, offsetof(struct origin, kernel_release));
	origin->machine = list_distinct(parts, offsetof(struct origin, machine));
	origin->history = origin->number = 0;
	origin->start_unix_ns =
		origin->is_dated ? max(origin->start_unix_ns, parts->period.from_ns) : 0;
	origin->start_ns = origin->start_unix_ns;
	if (!origin->is_dated)
		origin->features &= ~ORIGIN_TIMES;
	return by_time && origin->unit == UNIT_SAMPLES ? weigh_by_time(origin, parts) : 0;
}

struct source *series_create(struct parts *parts, bool by_time)
{
	struct series *self = xcalloc(1, sizeof(*self));
	struct source *source __scoped(source_destroy) = &self->source;
	struct origin *origin = &source->origin;

	source->read = series_read;
	source->destroy = series_destroy;
	self->adapter.sink.put = adapter_put;
	self->parts = parts;
	if (describe(origin, parts, by_time))
		return NULL;
	origin->labels |= parts_added_labels(parts, origin);
	return take(source);
}
