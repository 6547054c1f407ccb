// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording's chunks, and reports what lies between them. */
#include "source/source.h"

#include "base/error.h"
#include "recording/decoder.h"
#include "recording/scanner.h"

#define MAX_NOTICES 10
/* Events are nearly in order, and a loss may lie between the samples of two chunks. */
#define DISORDER_NS (10 * NSEC_PER_SEC)

struct recording {
	struct source source;
	struct scanner scanner;
	struct decoder *decoder;
	struct period wanted;
	bool has_chunk; /* the scanner is at one that is yet to be read */

	u32 next_sequence;
	bool ended;	/* the last chunk was CHUNK_END */
	u64 unreported; /* chunks lost, for the next EVENT_LOSS */
	u32 notices;
};

static bool recording_matches(const char *head, size_t size)
{
	/* Anywhere, so that a file whose start is damaged still opens. */
	return memmem(head, size, CHUNK_MAGIC, CHUNK_MAGIC_BYTES) ||
	       !memcmp(head, CHUNK_MAGIC, min(size, (size_t)CHUNK_MAGIC_BYTES));
}

static void report_damage(struct recording *self, u64 from, u64 to, u64 chunks)
{
	const char *name = self->scanner.reader->name;

	self->unreported += chunks;
	self->scanner.skipped = 0;
	if (++self->notices == MAX_NOTICES + 1)
		notice("%s has more damage, which is counted as loss", name);
	else if (self->notices <= MAX_NOTICES && from == to)
		notice("%s is damaged: chunks are missing before byte %" PRIu64
		       "; reading the rest",
		       name, to);
	else if (self->notices <= MAX_NOTICES)
		notice("%s is damaged from byte %" PRIu64 " to %" PRIu64 "; reading the rest", name,
		       from, to);
}

/* Accounts for what lies between the last whole chunk and the one just found. */
static void note_chunk(struct recording *self)
{
	u32 sequence = self->scanner.header.sequence;
	u32 missing = sequence > self->next_sequence ? sequence - self->next_sequence : 0;

	if (self->scanner.skipped || missing)
		report_damage(self, self->scanner.offset - self->scanner.skipped,
			      self->scanner.offset, missing ?: 1);
	if (self->ended || sequence < self->next_sequence) {
		if (self->notices++ < MAX_NOTICES)
			notice("%s holds another recording from byte %" PRIu64
			       "; reading it as part of the first",
			       self->scanner.reader->name, self->scanner.offset);
		decoder_forget_symbols(self->decoder);
	}
	self->next_sequence = sequence + 1;
	self->ended = self->scanner.header.kind == CHUNK_END;
	self->has_chunk = true;
}

static int put_loss(struct recording *self, struct sink *sink)
{
	struct event event = { .type = EVENT_LOSS,
			       .cpu = CPU_UNKNOWN,
			       .time_ns = self->source.origin.start_ns,
			       .loss.events = self->unreported };

	self->unreported = 0;
	return event.loss.events ? sink_put(sink, &event) : 0;
}

static int read_end(struct recording *self, struct sink *sink)
{
	/* An agent's newest file has no end yet. */
	bool is_growing = self->source.origin.history && !self->scanner.skipped;

	if (!self->ended && !is_growing)
		notice("%s is cut short, damaged at its end or still being written; read its first %" PRIu64
		       " bytes",
		       self->scanner.reader->name, self->scanner.offset - self->scanner.skipped);
	else if (self->scanner.skipped)
		notice("%s has %" PRIu64 " damaged bytes after its end", self->scanner.reader->name,
		       self->scanner.skipped);
	self->unreported += !!self->scanner.skipped;
	return put_loss(self, sink);
}

/* Samples that are yet to be judged teach the lateness stage what is usual, wanted or not. */
static int decode_chunk(struct recording *self, struct period span, struct sink *sink)
{
	bool is_early = span.to_ns && span.to_ns < self->wanted.from_ns;

	if (is_early && self->source.origin.features & ORIGIN_JUDGED)
		return decoder_skim(self->decoder, &self->scanner.sections);
	return decoder_run(self->decoder, &self->scanner.sections, sink);
}

static int recording_read(struct source *source, struct sink *sink)
{
	struct recording *self = container_of(source, struct recording, source);
	struct period span = {};
	int status = 0;

	if (!self->has_chunk) {
		int found = scanner_find(&self->scanner);

		if (found < 0)
			return -1;
		if (!found)
			return read_end(self, sink);
		note_chunk(self);
	}
	if (self->scanner.header.kind == CHUNK_EVENTS && !period_is_all(self->wanted))
		span = sections_span(&self->scanner.sections);
	if (span.from_ns > self->wanted.to_ns)
		return put_loss(self, sink);
	if (self->scanner.header.kind == CHUNK_EVENTS)
		status = decode_chunk(self, span, sink);
	if (status == DECODER_MALFORMED)
		report_damage(self, self->scanner.offset,
			      self->scanner.offset + sizeof(self->scanner.header) +
				      self->scanner.header.size,
			      1);
	scanner_leave(&self->scanner);
	self->has_chunk = false;
	return status < 0 || put_loss(self, sink) ? -1 : 1;
}

static int recording_narrow(struct source *source, struct period period)
{
	struct recording *self = container_of(source, struct recording, source);
	int moved = 0;

	self->wanted.from_ns = period.from_ns - min(period.from_ns, DISORDER_NS);
	self->wanted.to_ns = period.to_ns + min(UINT64_MAX - period.to_ns, DISORDER_NS);
	/* An agent's file is short, and its first chunks hold the symbols. */
	if (self->wanted.from_ns > source->origin.start_ns && !source->origin.history)
		moved = scanner_skip_to(&self->scanner, &source->origin, self->wanted.from_ns);
	if (moved > 0)
		self->next_sequence = self->scanner.header.sequence + 1;
	return min(moved, 0);
}

static void recording_destroy(struct source *source)
{
	struct recording *self = container_of(source, struct recording, source);

	scanner_deinit(&self->scanner);
	decoder_destroy(self->decoder);
	free(self);
}

static int find_origin(struct recording *self)
{
	struct scanner *scanner = &self->scanner;
	int found;

	while ((found = scanner_find(scanner)) > 0 && scanner->header.kind != CHUNK_EVENTS) {
		note_chunk(self);
		scanner_leave(scanner);
	}
	if (found > 0)
		found = scanner_find_origin(scanner, &self->source.origin);
	if (found < 0)
		return -1;
	if (!found)
		return fail(
			"%s is a recording, but too short or damaged to hold any sample; copy or record it again",
			scanner->reader->name);
	note_chunk(self);
	return 0;
}

static struct source *recording_open(struct reader *reader, const char *path,
				     const struct file_options *options)
{
	struct recording *self = xcalloc(1, sizeof(*self));
	struct source *source __scoped(source_destroy) = &self->source;

	self->scanner.reader = reader;
	self->decoder = decoder_create();
	self->wanted = ALL_TIME;
	source->read = recording_read;
	source->narrow = recording_narrow;
	source->destroy = recording_destroy;
	return find_origin(self) ? NULL : take(source);
}

const struct format recording_format = { recording_matches, recording_open };
