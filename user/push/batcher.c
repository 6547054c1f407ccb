// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/batcher.h"

/* A little under what an agent writes at a time, so that each write is one profile. */
#define MIN_PROFILE_NS (50 * NSEC_PER_SEC)

static void note_place(struct batcher *self, struct place place)
{
	self->sent_events = self->events;
	if (self->bookmarks)
		bookmarks_set(self->bookmarks, self->origin->history, place);
}

static int send_profile(struct batcher *self)
{
	struct exporter *exporter __scoped(exporter_destroy) = take(self->exporter);
	u8 *request __free = NULL;
	size_t size;
	int status;

	if (exporter)
		request = otlp_pack(exporter, &self->resource, self->span, &size);
	if (!request)
		return 0;
	status = courier_send(self->courier, request, size);
	if (status < 0)
		return -1;
	self->samples += status ? 0 : self->weight;
	self->weight = 0;
	note_place(self, (struct place){ self->origin->number, self->events });
	return 0;
}

static int batcher_put(struct sink *sink, struct event *event)
{
	static const struct export_options as_reported;
	struct batcher *self = container_of(sink, struct batcher, sink);
	u64 unix_ns = event->time_ns + origin_calendar_offset(self->origin);

	/* News of damage is not part of the file, and must not move the count. */
	if (event->type != EVENT_SAMPLE && (event->type != EVENT_LOSS || event->cpu == CPU_UNKNOWN))
		return 0;
	self->is_past_period |= unix_ns >= self->period.to_ns;
	if (self->is_past_period)
		return 0;
	if (self->exporter && otlp_is_full(self->exporter) && send_profile(self))
		return -1;
	/* A sum of idle ticks stands for some time before its own. */
	if (!self->exporter)
		self->span.from_ns = max(self->span.to_ns, unix_ns - min(unix_ns, IDLE_SUM_NS));
	self->span.to_ns = max(self->span.to_ns, unix_ns + 1);
	if (++self->events <= self->sent_events || unix_ns < self->period.from_ns)
		return 0;
	if (!self->exporter)
		self->exporter = exporter_create(&otlp_export, self->origin, &as_reported, NULL);
	if (event->type == EVENT_SAMPLE && charge_shows(&as_reported.charge, event->sample.context))
		self->weight += event->sample.weight;
	return sink_put(&self->exporter->sink, event);
}

void batcher_init(struct batcher *self)
{
	struct place place = {};

	if (self->bookmarks)
		place = bookmarks_get(self->bookmarks, self->origin->history);
	self->sink.put = batcher_put;
	self->span.to_ns = self->origin->start_unix_ns;
	self->sent_events = place.number == self->origin->number ? place.events : 0;
}

int batcher_end_chunk(struct batcher *self)
{
	if (self->span.to_ns - self->span.from_ns < MIN_PROFILE_NS)
		return 0;
	return send_profile(self);
}

int batcher_finish(struct batcher *self, bool is_whole)
{
	if (send_profile(self))
		return -1;
	if (is_whole && !self->is_past_period)
		note_place(self, (struct place){ self->origin->number + 1, 0 });
	return 0;
}

void batcher_deinit(struct batcher *self)
{
	if (self->exporter)
		exporter_destroy(self->exporter);
}
