// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/scanner.h"

#include "base/error.h"

/* An epoch, and as much again for the chunks that hold only symbols. */
#define LEAD_IN_CHUNKS (2 * EPOCH_CHUNKS)
/* To look at a chunk reads this much anyway. */
#define BISECT_MIN_BYTES (64 << 10)

void scanner_deinit(struct scanner *self)
{
	if (self->reader)
		reader_destroy(self->reader);
	sections_deinit(&self->sections);
}

static void advance(struct scanner *self, size_t count)
{
	reader_skip(self->reader, count);
	self->offset += count;
}

static void skip_damage(struct scanner *self, size_t count)
{
	advance(self, count);
	self->skipped += count;
}

static void skip_to_next_magic(struct scanner *self, const char *bytes, size_t size)
{
	const char *magic = memmem(bytes + 1, size - 1, CHUNK_MAGIC, CHUNK_MAGIC_BYTES);

	skip_damage(self, magic ? (size_t)(magic - bytes) : size - CHUNK_MAGIC_BYTES);
}

/* Returns 1 if a whole chunk starts at @bytes, which it may move; otherwise 0, or -1. */
static int check_chunk(struct scanner *self, const char **bytes, ssize_t *size)
{
	struct chunk_header *header = &self->header;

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
	self->payload = *bytes + sizeof(*header);
	/* Amid damage, headers may overlap. Summing each one's payload would take quadratic time. */
	if (self->skipped && memmem(self->payload, header->size, CHUNK_MAGIC, CHUNK_MAGIC_BYTES))
		return 0;
	return chunk_payload_is_whole(header, self->payload) &&
	       (header->kind != CHUNK_EVENTS ||
		sections_read(&self->sections, self->payload, header->size));
}

int scanner_find(struct scanner *self)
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

void scanner_leave(struct scanner *self)
{
	advance(self, sizeof(self->header) + self->header.size);
}

int scanner_find_origin(struct scanner *self, struct origin *origin)
{
	int found;

	while ((found = scanner_find(self)) > 0) {
		if (self->header.kind != CHUNK_EVENTS)
			scanner_leave(self);
		else if (sections_read_origin(&self->sections, origin))
			break;
		else
			skip_damage(self, sizeof(self->header) + self->header.size);
	}
	return found;
}

/* Moves to the first whole chunk from @offset on. */
static int jump(struct scanner *self, u64 offset)
{
	self->offset = offset;
	self->skipped = 0;
	return reader_seek(self->reader, offset) ? -1 : scanner_find(self);
}

/* A place in the file, and the chunk that starts there. */
struct bookmark {
	u64 offset;
	u32 sequence;
};

/* Where a bisection ends: at the first chunk that has reached either. */
struct goal {
	u64 time_ns;
	u32 sequence;
};

/* A chunk without times, or of another recording, only makes the search end early. */
static bool comes_before(const struct scanner *self, const struct origin *origin, struct goal goal)
{
	struct origin own;
	struct period span;

	if (self->header.kind != CHUNK_EVENTS || !sections_read_origin(&self->sections, &own) ||
	    own.start_ns != origin->start_ns)
		return false;
	span = sections_span(&self->sections);
	return span.to_ns && span.to_ns <= goal.time_ns && self->header.sequence < goal.sequence;
}

/* Moves @low on, towards the last chunk before @goal that starts below @high. */
static int bisect(struct scanner *self, const struct origin *origin, struct goal goal,
		  struct bookmark *low, u64 high)
{
	while (high > low->offset + BISECT_MIN_BYTES) {
		u64 middle = low->offset + (high - low->offset) / 2;
		int found = jump(self, middle);

		if (found < 0)
			return -1;
		if (found && self->offset < high && comes_before(self, origin, goal))
			*low = (struct bookmark){ self->offset, self->header.sequence };
		else
			high = middle;
	}
	return 0;
}

int scanner_skip_to(struct scanner *self, const struct origin *origin, u64 time_ns)
{
	const struct bookmark here = { self->offset, self->header.sequence };
	struct bookmark last = here, lead_in = here;
	struct goal goal = { time_ns, UINT32_MAX };

	if (!self->reader->size)
		return 0;
	if (bisect(self, origin, goal, &last, self->reader->size))
		return -1;
	goal.sequence = last.sequence - min(last.sequence, (u32)LEAD_IN_CHUNKS);
	if (goal.sequence && bisect(self, origin, goal, &lead_in, last.offset))
		return -1;
	switch (jump(self, lead_in.offset)) {
	case 1:
		self->skipped = 0;
		return lead_in.offset != here.offset;
	case 0:
		return fail("%s changed while it was read; try again", self->reader->name);
	default:
		return -1;
	}
}
