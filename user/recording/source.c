// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording: finds the chunks that are whole, and reports what lies between them. */
#include "source/source.h"

#include "base/error.h"
#include "recording/decoder.h"

#define MAX_NOTICES 10

struct recording {
	struct source source;
	struct reader *reader;
	struct decoder *decoder;
	u64 offset; /* of the reader in the file */

	struct chunk_header header; /* of the chunk at @offset, if @has_chunk */
	struct sections sections;
	bool has_chunk;

	u32 next_sequence;
	bool ended;	/* the last chunk was CHUNK_END */
	u64 skipped;	/* bytes, since the last whole chunk */
	u64 unreported; /* chunks lost, for the next EVENT_LOSS */
	u32 notices;
};

static bool recording_matches(const char *head, size_t size)
{
	/* Anywhere, so that a file whose start is damaged still opens. */
	return memmem(head, size, CHUNK_MAGIC, CHUNK_MAGIC_BYTES) ||
	       !memcmp(head, CHUNK_MAGIC, min(size, (size_t)CHUNK_MAGIC_BYTES));
}

static void advance(struct recording *self, size_t count)
{
	reader_skip(self->reader, count);
	self->offset += count;
}

static void skip_damage(struct recording *self, size_t count)
{
	advance(self, count);
	self->skipped += count;
}

static void skip_to_next_magic(struct recording *self, const char *bytes, size_t size)
{
	const char *magic = memmem(bytes + 1, size - 1, CHUNK_MAGIC, CHUNK_MAGIC_BYTES);

	skip_damage(self, magic ? (size_t)(magic - bytes) : size - CHUNK_MAGIC_BYTES);
}

/* Returns 1 if a whole chunk starts at @bytes, which it may move; otherwise 0, or -1. */
static int check_chunk(struct recording *self, const char **bytes, ssize_t *size)
{
	struct chunk_header *header = &self->header;
	const char *payload;

	if (!chunk_read_header(*bytes, header))
		return 0;
	if (header->version > RECORDING_VERSION)
		return fail("%s has format %u, and this fpstat reads up to %u; install a newer one",
			    self->reader->name, header->version, RECORDING_VERSION);
	if (header->size > CHUNK_MAX_BYTES - sizeof(*header))
		return 0;
	*size = reader_peek(self->reader, sizeof(*header) + header->size, bytes);
	if (*size < (ssize_t)(sizeof(*header) + header->size))
		return *size < 0 ? -1 : 0;
	payload = *bytes + sizeof(*header);
	/* Amid damage, headers may overlap. Summing each one's payload would take quadratic time. */
	if (self->skipped && memmem(payload, header->size, CHUNK_MAGIC, CHUNK_MAGIC_BYTES))
		return 0;
	return chunk_payload_is_whole(header, payload) &&
	       (header->kind != CHUNK_EVENTS ||
		sections_read(&self->sections, payload, header->size));
}

/* Moves on to the next whole chunk. Returns 1, or 0 at the end, or -1. */
static int find_chunk(struct recording *self)
{
	for (;;) {
		const char *bytes;
		ssize_t size = reader_peek(self->reader, sizeof(self->header), &bytes);
		int found;

		if (size < 0)
			return -1;
		if (size < (ssize_t)sizeof(self->header)) {
			skip_damage(self, size);
			return 0;
		}
		found = check_chunk(self, &bytes, &size);
		if (found)
			return found;
		skip_to_next_magic(self, bytes, size);
	}
}

static void report_damage(struct recording *self, u64 from, u64 to, u64 chunks)
{
	const char *name = self->reader->name;

	self->unreported += chunks;
	self->skipped = 0;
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
	u32 sequence = self->header.sequence;
	u32 missing = sequence > self->next_sequence ? sequence - self->next_sequence : 0;

	if (self->skipped || missing)
		report_damage(self, self->offset - self->skipped, self->offset, missing ?: 1);
	if (self->ended || sequence < self->next_sequence) {
		if (self->notices++ < MAX_NOTICES)
			notice("%s holds another recording from byte %" PRIu64
			       "; reading it as part of the first",
			       self->reader->name, self->offset);
		decoder_forget_symbols(self->decoder);
	}
	self->next_sequence = sequence + 1;
	self->ended = self->header.kind == CHUNK_END;
	self->has_chunk = true;
}

static void leave_chunk(struct recording *self)
{
	advance(self, sizeof(self->header) + self->header.size);
	self->has_chunk = false;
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
	if (!self->ended)
		notice("%s is cut short, damaged at its end or still being written; read its first %" PRIu64
		       " bytes",
		       self->reader->name, self->offset - self->skipped);
	else if (self->skipped)
		notice("%s has %" PRIu64 " damaged bytes after its end", self->reader->name,
		       self->skipped);
	self->unreported += !!self->skipped;
	return put_loss(self, sink);
}

static int recording_read(struct source *source, struct sink *sink)
{
	struct recording *self = container_of(source, struct recording, source);
	int status = 0;

	if (!self->has_chunk) {
		int found = find_chunk(self);

		if (found < 0)
			return -1;
		if (!found)
			return read_end(self, sink);
		note_chunk(self);
	}
	if (self->header.kind == CHUNK_EVENTS)
		status = decoder_run(self->decoder, &self->sections, sink);
	if (status == DECODER_MALFORMED)
		report_damage(self, self->offset,
			      self->offset + sizeof(self->header) + self->header.size, 1);
	leave_chunk(self);
	return status < 0 || put_loss(self, sink) ? -1 : 1;
}

static void recording_destroy(struct source *source)
{
	struct recording *self = container_of(source, struct recording, source);

	reader_destroy(self->reader);
	decoder_destroy(self->decoder);
	sections_deinit(&self->sections);
	free(self);
}

/* Every chunk of events has the origin, so the first whole one serves. */
static int find_origin(struct recording *self)
{
	int found;

	while ((found = find_chunk(self)) > 0) {
		bool has_events = self->header.kind == CHUNK_EVENTS;

		if (has_events && !sections_read_origin(&self->sections, &self->source.origin)) {
			skip_damage(self, sizeof(self->header) + self->header.size);
			continue;
		}
		note_chunk(self);
		if (has_events)
			return 0;
		leave_chunk(self);
	}
	if (found < 0)
		return -1;
	return fail(
		"%s is a recording, but too short or damaged to hold any sample; copy or record it again",
		self->reader->name);
}

static struct source *recording_open(struct reader *reader, const char *path,
				     const struct file_options *options)
{
	struct recording *self = xcalloc(1, sizeof(*self));
	struct source *source __scoped(source_destroy) = &self->source;

	self->reader = reader;
	self->decoder = decoder_create();
	source->read = recording_read;
	source->destroy = recording_destroy;
	return find_origin(self) ? NULL : take(source);
}

const struct format recording_format = { recording_matches, recording_open };
