// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/journal.h"

#include <sys/queue.h>

#include "base/error.h"
#include "history/folder.h"
#include "history/redate.h"
#include "history/volume.h"
#include "recording/encoder.h"

/* Files go whole, from the card and from memory, so none may be a large part of either. */
#define MIN_FILES 8
/* Less than this is left for the next file to follow. */
#define MIN_STEP_NS (100 * NSEC_PER_MSEC)

struct pending {
	STAILQ_ENTRY(pending) link;
	struct volume volume;
	struct period unwritten;
};

struct journal_state {
	struct journal journal;
	const char *path;
	u64 max_bytes;
	STAILQ_HEAD(pendings, pending) queue; /* oldest first */
	size_t waiting_bytes;
	u64 last_ns; /* of the events */
	bool must_redate;
	u64 writes, next_complaint; /* a loss at each write is told once */
	u64 dropped_before_ns;	    /* the present failure */

	/* Of the last in the queue, while it is open: */
	struct pending *open;
	struct encoder *encoder;
	struct chunk_sink chunk_sink;
	u64 end_ns;
};

static struct journal_state *state_of(const struct journal *journal)
{
	return container_of(journal, struct journal_state, journal);
}

static int keep_chunk(struct chunk_sink *sink, const void *sections, size_t size)
{
	struct journal_state *self = container_of(sink, struct journal_state, chunk_sink);
	struct buffer *waiting = &self->open->volume.waiting;

	self->waiting_bytes -= buffer_size(waiting);
	buffer_put_number(waiting, size);
	buffer_put_bytes(waiting, sections, size);
	self->waiting_bytes += buffer_size(waiting);
	return 0;
}

/* The first event may be a sum of idle ticks, from up to IDLE_SUM_NS before its time. */
static void open_volume(struct journal_state *self, u64 time_ns)
{
	const struct origin *now = &self->journal.origin;
	u64 into_hour_ns = (time_ns + origin_calendar_offset(now)) % HISTORY_FILE_NS;
	u64 quiet_ns = time_ns - min(time_ns, max(self->last_ns, now->start_ns));
	struct origin *origin;

	self->open = xcalloc(1, sizeof(*self->open));
	origin = &self->open->volume.origin;
	*origin = *now;
	origin->start_ns = time_ns - min(min(quiet_ns, into_hour_ns), IDLE_SUM_NS);
	origin->start_unix_ns = origin->start_ns + origin_calendar_offset(now);
	STAILQ_INSERT_TAIL(&self->queue, self->open, link);
	self->encoder = encoder_create(&self->chunk_sink, ENCODE_TIGHTLY);
	self->end_ns = time_ns - into_hour_ns + HISTORY_FILE_NS;
}

static int close_volume(struct journal_state *self)
{
	int err;

	if (!self->open)
		return 0;
	err = encoder_flush(self->encoder);
	encoder_destroy(take(self->encoder));
	take(self->open)->volume.is_closed = true;
	return err;
}

/* It must be closed. */
static void drop_first(struct journal_state *self)
{
	struct pending *first = STAILQ_FIRST(&self->queue);

	self->journal.dropped_ns += first->unwritten.to_ns - first->unwritten.from_ns;
	self->waiting_bytes -= buffer_size(&first->volume.waiting);
	STAILQ_REMOVE_HEAD(&self->queue, link);
	buffer_deinit(&first->volume.waiting);
	free(first);
}

static bool is_full(const struct journal_state *self, const struct volume *volume)
{
	size_t waiting = buffer_size(&volume->waiting);

	return volume->size + waiting >= self->max_bytes / MIN_FILES ||
	       (self->journal.is_failing && waiting >= JOURNAL_MAX_WAITING_BYTES / MIN_FILES);
}

static int keep_bounds(struct journal_state *self)
{
	if (self->open && is_full(self, &self->open->volume) && close_volume(self))
		return -1;
	while (self->journal.is_failing && self->waiting_bytes > JOURNAL_MAX_WAITING_BYTES)
		drop_first(self);
	return 0;
}

static int journal_put(struct sink *sink, struct event *event)
{
	struct journal_state *self = container_of(sink, struct journal_state, journal.sink);

	if (event->type == EVENT_SYNC)
		return keep_bounds(self);
	if (self->open && event->time_ns >= self->end_ns && close_volume(self))
		return -1;
	if (!self->open)
		open_volume(self, event->time_ns);
	self->last_ns = max(self->last_ns, event->time_ns);
	period_widen(&self->open->unwritten, event->time_ns);
	return sink_put(&self->encoder->sink, event);
}

bool journal_is_outdated(const struct journal *journal, const struct origin *now)
{
	s64 step_ns = origin_calendar_offset(now) - origin_calendar_offset(&journal->origin);

	return llabs(step_ns) > (s64)MIN_STEP_NS || now->features != journal->origin.features;
}

int journal_set_origin(struct journal *journal, const struct origin *now)
{
	struct journal_state *self = state_of(journal);
	struct pending *pending;

	if (close_volume(self))
		return -1;
	/* One that is partly on the card is finished as it began, and rewritten with the rest. */
	for (pending = STAILQ_FIRST(&self->queue); pending; pending = STAILQ_NEXT(pending, link))
		if (!pending->volume.size && calendar_was_set(&pending->volume.origin, now))
			redate_origin(&pending->volume.origin, now);
	self->must_redate |= !journal->origin.hz || calendar_was_set(&journal->origin, now);
	journal->origin = *now;
	return 0;
}

bool journal_is_pressed(const struct journal *journal)
{
	return !journal->is_failing &&
	       state_of(journal)->waiting_bytes > JOURNAL_MAX_WAITING_BYTES / 2;
}

static void tell_of_loss(struct journal_state *self)
{
	if (self->writes >= self->next_complaint)
		notice("%s", error_message());
	self->next_complaint = self->writes + 2;
}

/* Returns 0, or -1 if some must wait. */
static int write_queue(struct journal_state *self)
{
	struct pending *first;

	while ((first = STAILQ_FIRST(&self->queue))) {
		size_t size = buffer_size(&first->volume.waiting);
		int status = volume_write(self->journal.store, &first->volume);

		if (status < 0)
			return -1;
		if (status == STORE_NEVER)
			tell_of_loss(self);
		if (!status) {
			self->waiting_bytes -= size;
			first->unwritten = (struct period){};
		}
		if (first == self->open && !status)
			break;
		if (first == self->open && close_volume(self))
			return -1;
		drop_first(self);
	}
	return 0;
}

static int begin_failure(struct journal_state *self)
{
	notice("%s; sampling goes on, the last %s wait in memory, and writing resumes by itself",
	       error_message(), format_size(JOURNAL_MAX_WAITING_BYTES).text);
	self->journal.is_failing = true;
	self->dropped_before_ns = self->journal.dropped_ns;
	/* What follows then stands alone, whatever is removed to make room. */
	return close_volume(self);
}

static void end_failure(struct journal_state *self)
{
	u64 dropped_ns = self->journal.dropped_ns - self->dropped_before_ns;

	if (dropped_ns)
		notice("writing in %s again; %s of samples were dropped", self->path,
		       format_span(dropped_ns).text);
	else
		notice("writing in %s again; nothing was dropped", self->path);
	self->journal.is_failing = false;
}

int journal_write(struct journal *journal)
{
	struct journal_state *self = state_of(journal);

	self->writes++;
	if (self->open && encoder_flush(self->encoder))
		return -1;
	if (write_queue(self) ||
	    (self->must_redate && redate_files(journal->store, &journal->origin)))
		return journal->is_failing ? 0 : begin_failure(self);
	self->must_redate = false;
	if (journal->is_failing)
		end_failure(self);
	return 0;
}

int journal_finish(struct journal *journal)
{
	struct journal_state *self = state_of(journal);

	if (close_volume(self) || journal_write(journal))
		return -1;
	if (!journal->is_failing)
		return 0;
	while (!STAILQ_EMPTY(&self->queue))
		drop_first(self);
	return fail_within("%s of samples are lost",
			   format_span(journal->dropped_ns - self->dropped_before_ns).text);
}

struct journal *journal_create(const char *path, u64 max_bytes)
{
	struct store *store = store_create(path, max_bytes);
	struct journal_state *self;

	if (!store)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->journal.sink.put = journal_put;
	self->journal.store = store;
	self->chunk_sink.put = keep_chunk;
	self->path = path;
	self->max_bytes = max_bytes;
	STAILQ_INIT(&self->queue);
	return &self->journal;
}

void journal_destroy(struct journal *journal)
{
	struct journal_state *self = state_of(journal);

	close_volume(self);
	while (!STAILQ_EMPTY(&self->queue))
		drop_first(self);
	store_destroy(journal->store);
	free(self);
}
