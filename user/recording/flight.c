// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/flight.h"

#include <libgen.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "recording/encoder.h"
#include "recording/writer.h"

#define MAX_MARKS 256 /* in one file */
#define SUFFIX ".fps"

/*
 * History stays after a save, so that the next trigger has its past too. A mark has a chunk to
 * itself, which does not stay: each file then marks only its own triggers.
 */
struct kept_chunk {
	TAILQ_ENTRY(kept_chunk) link;
	u64 from_ns, to_ns;
	bool is_mark;
	size_t size;
	u8 sections[];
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

	u32 triggers; /* since the last save */
	char *first_reason;
	u64 first_trigger_ns;
	u32 last_number;
};

static void drop_chunk(struct recorder *self, struct kept_chunk *chunk)
{
	TAILQ_REMOVE(&self->chunks, chunk, link);
	self->kept_bytes -= sizeof(*chunk) + chunk->size;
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
		drop_chunk(self, oldest);
	}
}

static int keep_chunk(struct chunk_sink *sink, const void *sections, size_t size)
{
	struct recorder *self = container_of(sink, struct recorder, chunk_sink);
	struct kept_chunk *chunk = xmalloc(sizeof(*chunk) + size);

	*chunk = (struct kept_chunk){ .from_ns = self->from_ns,
				      .to_ns = self->now_ns,
				      .is_mark = self->marking,
				      .size = size };
	memcpy(chunk->sections, sections, size);
	TAILQ_INSERT_TAIL(&self->chunks, chunk, link);
	self->kept_bytes += sizeof(*chunk) + size;
	self->from_ns = self->now_ns;
	drop_old_chunks(self);
	return 0;
}

static int put_mark(struct recorder *self, struct event *event)
{
	int status;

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
	status = sink_put(&self->encoder->sink, event) ?: encoder_flush(self->encoder);
	self->marking = false;
	return status;
}

static char *next_path(struct recorder *self)
{
	const char *path = self->options.path;
	size_t stem = strlen(path);

	if (stem >= strlen(SUFFIX) && !strcmp(path + stem - strlen(SUFFIX), SUFFIX))
		stem -= strlen(SUFFIX);
	for (;;) {
		char *numbered __free =
			xasprintf("%.*s-%u" SUFFIX, (int)stem, path, ++self->last_number);

		if (lstat(numbered, &(struct stat){}))
			return take(numbered);
	}
}

static int write_history(struct recorder *self, const char *path)
{
	struct writer *writer __scoped(writer_destroy) = writer_create(path);
	struct kept_chunk *chunk = TAILQ_FIRST(&self->chunks);

	if (!writer)
		return -1;
	writer->origin = self->origin;
	writer->origin.start_ns = chunk->from_ns;
	if (self->origin.start_unix_ns)
		writer->origin.start_unix_ns += chunk->from_ns - self->origin.start_ns;
	for (; chunk; chunk = TAILQ_NEXT(chunk, link))
		if (writer->sink.put(&writer->sink, chunk->sections, chunk->size))
			return -1;
	if (writer_finish(writer))
		return -1;
	self->flight.files++;
	self->flight.bytes += writer->bytes;
	return 0;
}

static int save(struct recorder *self)
{
	char *path __free = next_path(self);
	char *reason __free = take(self->first_reason);

	if (write_history(self, path))
		return -1;
	if (self->triggers > 1)
		notice("saved %s: %s, and %u more", path, reason, self->triggers - 1);
	else
		notice("saved %s: %s", path, reason);
	self->triggers = 0;
	for (struct kept_chunk *chunk = TAILQ_FIRST(&self->chunks), *next; chunk; chunk = next) {
		next = TAILQ_NEXT(chunk, link);
		if (chunk->is_mark)
			drop_chunk(self, chunk);
	}
	return 0;
}

static int flight_put(struct sink *sink, struct event *event)
{
	struct recorder *self = container_of(sink, struct recorder, flight.sink);

	self->now_ns = max(self->now_ns, event->time_ns);
	if (event->type == EVENT_MARK)
		return put_mark(self, event);
	if (sink_put(&self->encoder->sink, event))
		return -1;
	return event->type == EVENT_SYNC && self->triggers ? save(self) : 0;
}

int flight_check_path(const char *path)
{
	char *copy __free = xstrdup(path);
	char *folder __free = xasprintf("%s/", dirname(copy));

	if (!strcmp(path, "-"))
		return fail("a flight recorder saves several files; give -o a name for them");
	return access(folder, W_OK | X_OK) ? fail_errno("cannot write in %s", folder) : 0;
}

struct flight *flight_create(const struct flight_options *options, const struct origin *origin)
{
	struct recorder *self = xcalloc(1, sizeof(*self));

	self->flight.sink.put = flight_put;
	self->options = *options;
	self->origin = *origin;
	self->from_ns = self->now_ns = origin->start_ns;
	self->chunk_sink.put = keep_chunk;
	self->encoder = encoder_create(&self->chunk_sink, true);
	TAILQ_INIT(&self->chunks);
	return &self->flight;
}

void flight_destroy(struct flight *flight)
{
	struct recorder *self = container_of(flight, struct recorder, flight);

	for (struct kept_chunk *chunk = TAILQ_FIRST(&self->chunks), *next; chunk; chunk = next) {
		next = TAILQ_NEXT(chunk, link);
		free(chunk);
	}
	encoder_destroy(self->encoder);
	free(self->first_reason);
	free(self);
}
