// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/flight.h"

#include <libgen.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "recording/encoder.h"

#define MAX_MARKS 256 /* in one file */

/*
 * History stays after a save, so that the next trigger has its past too. A mark has a chunk to
 * itself, which does not stay: each file then marks only its own triggers.
 */
struct kept_chunk {
	TAILQ_ENTRY(kept_chunk) link;
	u64 from_ns, to_ns;
	bool is_mark;
	struct shared_chunk *shared;
};

struct recorder {
	struct flight flight;
	struct flight_options options;
	struct origin origin;
	struct encoder *encoder;
	struct chunk_sink chunk_sink;

	TAILQ_HEAD(kept_chunks, kept_chunk) chunks;
	size_t kept_bytes;
	u64 from_ns, now_ns; /* of the chunk being encoded */
	bool marking, warned;

	u32 triggers; /* that no file has yet */
	char *first_reason;
	u64 first_trigger_ns;
};

static void drop_chunk(struct recorder *self, struct kept_chunk *chunk)
{
	TAILQ_REMOVE(&self->chunks, chunk, link);
	self->kept_bytes -= sizeof(*chunk) + chunk->shared->size;
	shared_chunk_put(chunk->shared);
	free(chunk);
}

static void drop_old_chunks(struct recorder *self)
{
	u64 end_ns = self->triggers ? self->first_trigger_ns : self->now_ns;
	u64 start_ns = end_ns - min(end_ns, self->options.last_ns);

	for (struct kept_chunk *oldest = TAILQ_FIRST(&self->chunks), *next;
	     (next = TAILQ_NEXT(oldest, link)); oldest = next) {
		bool wanted = oldest->to_ns > start_ns;

		if (wanted && self->kept_bytes <= self->options.max_bytes)
			break;
		if (wanted && !self->warned)
			notice("the limit of %zu MiB holds only the last %s; lower -F to keep more",
			       self->options.max_bytes >> 20,
			       format_duration(self->now_ns - oldest->to_ns).text);
		self->warned |= wanted;
		if (oldest->is_mark && !self->flight.lost_triggers++)
			notice("unsaved histories have filled their memory, so the next are being lost");
		drop_chunk(self, oldest);
	}
}

static int keep_chunk(struct chunk_sink *sink, const void *sections, size_t size)
{
	struct recorder *self = container_of(sink, struct recorder, chunk_sink);
	struct kept_chunk *chunk = xmalloc(sizeof(*chunk));

	*chunk = (struct kept_chunk){ .from_ns = self->from_ns,
				      .to_ns = self->now_ns,
				      .is_mark = self->marking,
				      .shared = shared_chunk_create(sections, size) };
	TAILQ_INSERT_TAIL(&self->chunks, chunk, link);
	self->kept_bytes += sizeof(*chunk) + size;
	self->from_ns = self->now_ns;
	drop_old_chunks(self);
	return 0;
}

static int put_mark(struct recorder *self, struct event *event)
{
	int status;

	saver_retry(&self->flight.saver);
	if (!self->triggers++) {
		self->first_trigger_ns = event->time_ns;
		self->first_reason = event->cpu == CPU_UNKNOWN ?
					     xstrdup(event->mark) :
					     xasprintf("CPU %u: %s", event->cpu, event->mark);
	}
	if (self->triggers > MAX_MARKS)
		return 0;
	if (encoder_flush(self->encoder))
		return -1;
	self->marking = true;
	status = sink_put(&self->encoder->sink, event);
	if (!status)
		status = encoder_flush(self->encoder);
	self->marking = false;
	return status;
}

static bool wants_more_files(const struct recorder *self)
{
	const struct saver *saver = &self->flight.saver;

	return saver->files + saver->waiting_files < self->options.max_files;
}

/* Without room, a trigger stays in the history, which then keeps all that it can. */
static bool has_room(const struct recorder *self)
{
	const struct saver *saver = &self->flight.saver;

	if (!wants_more_files(self))
		return false;
	return !saver->waiting_files ||
	       saver->waiting_bytes + self->kept_bytes <= self->options.max_bytes;
}

static struct incident *start_file(struct recorder *self)
{
	char *first __free = take(self->first_reason);
	char *all __free = xasprintf("%s, and %u more", first, self->triggers - 1);
	struct origin origin = self->origin;

	origin.start_ns = TAILQ_FIRST(&self->chunks)->from_ns;
	if (origin.start_unix_ns)
		origin.start_unix_ns += origin.start_ns - self->origin.start_ns;
	return saver_add(&self->flight.saver, &origin, self->triggers > 1 ? all : first);
}

static void hand_over(struct recorder *self)
{
	struct incident *incident = start_file(self);

	self->triggers = 0;
	for (struct kept_chunk *chunk = TAILQ_FIRST(&self->chunks), *next; chunk; chunk = next) {
		next = TAILQ_NEXT(chunk, link);
		saver_add_chunk(&self->flight.saver, incident, chunk->shared);
		if (chunk->is_mark)
			drop_chunk(self, chunk);
	}
}

static int flight_put(struct sink *sink, struct event *event)
{
	struct recorder *self = container_of(sink, struct recorder, flight.sink);
	struct saver *saver = &self->flight.saver;

	self->now_ns = max(self->now_ns, event->time_ns);
	if (event->type == EVENT_MARK)
		return put_mark(self, event);
	if (sink_put(&self->encoder->sink, event))
		return -1;
	if (event->type != EVENT_SYNC)
		return 0;
	saver_poll(saver);
	if (self->triggers && has_room(self)) {
		hand_over(self);
		saver_poll(saver);
	}
	return 0;
}

int flight_finish(struct flight *flight)
{
	struct recorder *self = container_of(flight, struct recorder, flight);

	if (self->triggers && wants_more_files(self))
		hand_over(self);
	if (flight->lost_triggers)
		notice("lost the history of %u triggers for want of memory", flight->lost_triggers);
	if (!saver_finish(&flight->saver))
		return 0;
	return fail_within("%u of the histories could not be saved", flight->saver.waiting_files);
}

int flight_check_path(const char *path)
{
	char *copy __free = xstrdup(path);
	char *folder __free = xasprintf("%s/", dirname(copy));

	if (output_is_stream(path))
		return fail_usage("a flight recorder saves several files; give -o a name for them");
	return access(folder, W_OK | X_OK) ? fail_errno("cannot write in %s", folder) : 0;
}

struct flight *flight_create(const struct flight_options *options, const struct origin *origin)
{
	struct recorder *self = xcalloc(1, sizeof(*self));

	self->flight.sink.put = flight_put;
	saver_init(&self->flight.saver, options->path);
	self->options = *options;
	self->origin = *origin;
	self->from_ns = self->now_ns = origin->start_ns;
	self->chunk_sink.put = keep_chunk;
	self->encoder = encoder_create(&self->chunk_sink, ENCODE_STANDALONE);
	TAILQ_INIT(&self->chunks);
	return &self->flight;
}

void flight_destroy(struct flight *flight)
{
	struct recorder *self = container_of(flight, struct recorder, flight);

	for (struct kept_chunk *chunk = TAILQ_FIRST(&self->chunks), *next; chunk; chunk = next) {
		next = TAILQ_NEXT(chunk, link);
		drop_chunk(self, chunk);
	}
	saver_deinit(&flight->saver);
	encoder_destroy(self->encoder);
	free(self->first_reason);
	free(self);
}
