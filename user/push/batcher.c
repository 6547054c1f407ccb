// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/batcher.h"

/* A little over what an agent writes at a time, so that each write is one profile. */
#define MAX_PROFILE_NS (NSEC_PER_MINUTE + NSEC_PER_SEC)

static void note_place(struct batcher *self, struct place place)
{
	self->sent_events = self->events;
	if (self->progress)
		progress_set(self->progress, self->origin->history, place);
}

/* Returns whether there was anything to send, or -1. */
static int send_profile(struct batcher *self)
{
	struct exporter *exporter __scoped(exporter_destroy) = take(self->exporter);
	u8 *request __free = NULL;
	size_t size;
	int status;

	if (exporter)
		request = otlp_pack(exporter, &self->resource, &size);
	if (!request)
		return 0;
	status = courier_send(self->courier, request, size);
	if (status < 0)
		return -1;
	self->samples += status ? 0 : self->weight;
	self->weight = 0;
	note_place(self, (struct place){ self->origin->number, self->events });
	return 1;
}

static bool is_due(const struct batcher *self, u64 time_ns)
{
	const struct exporter *exporter = self->exporter;

	return exporter && exporter->nr_samples &&
	       (otlp_is_full(exporter) || time_ns > exporter->first_ns + MAX_PROFILE_NS);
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
	if (is_due(self, event->time_ns) && send_profile(self) < 0)
		return -1;
	if (++self->events <= self->sent_events || unix_ns < self->period.from_ns)
		return 0;
	if (!self->exporter)
		self->exporter = exporter_create(&otlp_export, self->origin, &as_reported, NULL);
	if (event->type == EVENT_SAMPLE && charge_shows(&as_reported.charge, &event->sample))
		self->weight += event->sample.weight;
	return sink_put(&self->exporter->sink, event);
}

void batcher_init(struct batcher *self)
{
	struct place place = {};

	if (self->progress)
		place = progress_get(self->progress, self->origin->history);
	self->sink.put = batcher_put;
	self->sent_events = place.number == self->origin->number ? place.events : 0;
}

int batcher_finish(struct batcher *self, bool is_whole)
{
	if (send_profile(self) < 0)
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
