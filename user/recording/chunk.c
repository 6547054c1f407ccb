// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/chunk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"

/* Of the ordinary levels, the one that costs the fewest instructions. */
#define ZSTD_LEVEL 1
#define MIN_COMPRESSED_BYTES 128

static u32 checksum(const void *bytes, size_t size)
{
	return XXH64(bytes, size, 0);
}

static u32 header_checksum(const struct chunk_header *header)
{
	return checksum(header, offsetof(struct chunk_header, header_checksum));
}

void chunk_seal(void *chunk, size_t size, enum chunk_kind kind, u32 sequence)
{
	struct chunk_header header = {
		.version = htole16(RECORDING_VERSION),
		.kind = htole16(kind),
		.sequence = htole32(sequence),
		.size = htole32(size - sizeof(header)),
		.payload_checksum =
			htole32(checksum((u8 *)chunk + sizeof(header), size - sizeof(header))),
	};

	memcpy(header.magic, CHUNK_MAGIC, CHUNK_MAGIC_BYTES);
	header.header_checksum = htole32(header_checksum(&header));
	memcpy(chunk, &header, sizeof(header));
}

bool chunk_read_header(const void *bytes, struct chunk_header *header)
{
	memcpy(header, bytes, sizeof(*header));
	if (memcmp(header->magic, CHUNK_MAGIC, CHUNK_MAGIC_BYTES) ||
	    le32toh(header->header_checksum) != header_checksum(header))
		return false;
	header->version = le16toh(header->version);
	header->kind = le16toh(header->kind);
	header->sequence = le32toh(header->sequence);
	header->size = le32toh(header->size);
	header->payload_checksum = le32toh(header->payload_checksum);
	return true;
}

bool chunk_payload_is_whole(const struct chunk_header *header, const void *payload)
{
	return header->payload_checksum == checksum(payload, header->size);
}

static bool put_compressed(struct buffer *chunk, const struct buffer *content, ZSTD_CCtx *zstd)
{
	size_t size = buffer_size(content);

	/* With no more room than the content takes, zstd fails where it would not pay. */
	buffer_reserve(chunk, NUMBER_MAX_BYTES + size);
	size = ZSTD_compressCCtx(zstd, chunk->at + 1, size, content->start, size, ZSTD_LEVEL);
	if (ZSTD_isError(size))
		return false;
	*chunk->at = ENCODING_ZSTD;
	chunk->at += 1 + size;
	return true;
}

void chunk_put_section(struct buffer *chunk, enum section_kind kind, const struct buffer *content,
		       ZSTD_CCtx *zstd)
{
	size_t size = buffer_size(content), record;

	if (!size)
		return;
	record = buffer_begin_record(chunk, kind);
	if (!zstd || size < MIN_COMPRESSED_BYTES || !put_compressed(chunk, content, zstd)) {
		buffer_put_bytes(chunk, &(u8){ ENCODING_PLAIN }, 1);
		buffer_put_bytes(chunk, content->start, size);
	}
	buffer_end_record(chunk, record);
}

static void put_origin(struct buffer *chunk, const struct origin *origin)
{
	struct buffer fields = {};

	buffer_put_number(&fields, origin->unit);
	buffer_put_number(&fields, origin->features);
	buffer_put_number(&fields, origin->hz);
	buffer_put_number(&fields, origin->depth);
	buffer_put_number(&fields, origin->min_wait_ns);
	buffer_put_number(&fields, origin->start_ns);
	buffer_put_number(&fields, origin->start_unix_ns);
	buffer_put_string(&fields, origin->kernel_release);
	buffer_put_string(&fields, origin->kernel_version);
	buffer_put_string(&fields, origin->machine);
	buffer_put_number(&fields, origin->labels);
	buffer_put_string(&fields, origin->host);
	if (origin->history) {
		buffer_put_number(&fields, origin->history);
		buffer_put_number(&fields, origin->number);
		buffer_put_string(&fields, origin->boot_id);
		buffer_put_number(&fields, origin->boot_unix_ns);
	}
	chunk_put_section(chunk, SECTION_ORIGIN, &fields, NULL);
	free(fields.start);
}

int chunk_build(struct buffer *out, enum chunk_kind kind, u32 sequence, const struct origin *origin,
		const void *sections, size_t size)
{
	size_t start = buffer_size(out);

	buffer_put_bytes(out, &(struct chunk_header){}, sizeof(struct chunk_header));
	if (kind == CHUNK_EVENTS)
		put_origin(out, origin);
	buffer_put_bytes(out, sections, size);
	if (buffer_size(out) - start > CHUNK_MAX_BYTES)
		return fail("a name is too long for a chunk's 1 MiB");
	chunk_seal(out->start + start, buffer_size(out) - start, kind, sequence);
	return 0;
}

static const char *string_or_null(struct cursor *cursor)
{
	const char *string = cursor_string(cursor);

	return *string ? string : NULL;
}

static const char *optional_string(struct cursor *cursor)
{
	return cursor_left(cursor) ? string_or_null(cursor) : NULL;
}

bool sections_read_origin(const struct sections *sections, struct origin *origin)
{
	struct cursor section = sections->of[SECTION_ORIGIN], *fields = &section;
	u64 unit = cursor_number(fields);

	origin->unit = unit;
	origin->features = cursor_number(fields);
	origin->hz = cursor_number(fields);
	origin->depth = cursor_number(fields);
	origin->min_wait_ns = cursor_number(fields);
	origin->start_ns = cursor_number(fields);
	origin->start_unix_ns = cursor_number(fields);
	origin->kernel_release = string_or_null(fields);
	origin->kernel_version = string_or_null(fields);
	origin->machine = string_or_null(fields);
	origin->labels = cursor_optional(fields);
	origin->host = optional_string(fields);
	origin->history = cursor_optional(fields);
	origin->number = cursor_optional(fields);
	origin->boot_id = optional_string(fields);
	origin->boot_unix_ns = cursor_optional(fields);
	return !fields->overrun && unit <= UNIT_NANOSECONDS;
}

struct period sections_span(const struct sections *sections)
{
	struct cursor times = sections->of[SECTION_TIMES];
	struct period span = {};

	for (u64 time_ns = 0; cursor_left(&times); cursor_number(&times)) {
		time_ns += unzigzag(cursor_number(&times));
		period_widen(&span, time_ns);
	}
	return span;
}

static bool expand(struct sections *sections, enum section_kind kind, struct cursor stored)
{
	struct buffer *content = &sections->expanded[kind];
	/* zstd's codes for "unknown" and "error" are both above the limit. */
	u64 size = ZSTD_getFrameContentSize(stored.at, cursor_left(&stored));

	if (size > SECTION_MAX_BYTES)
		return false;
	if (!sections->zstd)
		sections->zstd = ZSTD_createDCtx();
	buffer_reserve(content, size);
	sections->of[kind] = cursor_of(content->start, size);
	return sections->zstd && ZSTD_decompressDCtx(sections->zstd, content->start, size,
						     stored.at, cursor_left(&stored)) == size;
}

static bool read_section(struct sections *sections, enum section_kind kind, struct cursor stored)
{
	if (!cursor_left(&stored) || sections->of[kind].at)
		return false;
	switch (*stored.at++) {
	case ENCODING_PLAIN:
		sections->of[kind] = stored;
		return true;
	case ENCODING_ZSTD:
		return expand(sections, kind, stored);
	default:
		return false;
	}
}

bool sections_read(struct sections *sections, const void *payload, size_t size)
{
	struct cursor all = cursor_of(payload, size);

	memset(sections->of, 0, sizeof(sections->of));
	while (cursor_left(&all)) {
		u64 kind = cursor_number(&all);
		struct cursor stored = cursor_bytes(&all);

		if (kind < SECTION_COUNT && !read_section(sections, kind, stored))
			return false;
	}
	return !all.overrun;
}

void sections_deinit(struct sections *sections)
{
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		free(sections->expanded[kind].start);
	ZSTD_freeDCtx(sections->zstd);
}
