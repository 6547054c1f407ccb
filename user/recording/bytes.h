/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers, strings and records as bytes. A number's first byte tells its length in its trailing
 * zero bits, so that it is written with one store and no loop.
 */
#ifndef FPSTAT_RECORDING_BYTES_H
#define FPSTAT_RECORDING_BYTES_H

#include <endian.h>
#include <string.h>

#include "base/memory.h"

#define NUMBER_MAX_BYTES 9

/* All zeroes is an empty buffer. */
struct buffer {
	u8 *start, *at, *end;
};

static inline size_t buffer_size(const struct buffer *buffer)
{
	return buffer->at - buffer->start;
}

/* Leaves it empty and usable. */
static inline void buffer_deinit(struct buffer *buffer)
{
	free(buffer->start);
	*buffer = (struct buffer){};
}

void buffer_grow(struct buffer *buffer, size_t room);

static inline void buffer_reserve(struct buffer *buffer, size_t room)
{
	if (unlikely((size_t)(buffer->end - buffer->at) < room))
		buffer_grow(buffer, room);
}

static inline void store_le64(u8 *at, u64 value)
{
	value = htole64(value);
	memcpy(at, &value, sizeof(value));
}

/* Needs NUMBER_MAX_BYTES of room, whatever the number. Returns its end. */
static inline u8 *store_number(u8 *at, u64 number)
{
	u32 extra;

	if (number < 0x80) {
		*at = number << 1 | 1;
		return at + 1;
	}
	if (unlikely(number >> 56)) {
		*at = 0;
		store_le64(at + 1, number);
		return at + NUMBER_MAX_BYTES;
	}
	extra = (63U - __builtin_clzll(number)) * 37 >> 8; /* divides by 7 */
	store_le64(at, (number << 1 | 1) << extra);
	return at + extra + 1;
}

/* For room that is already reserved. */
static inline void buffer_store(struct buffer *buffer, u64 number)
{
	buffer->at = store_number(buffer->at, number);
}

void buffer_put_number(struct buffer *buffer, u64 number);
void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size);
/* NULL is written as "". */
void buffer_put_string(struct buffer *buffer, const char *string);
/* A record's fields go between these two. Pass the first one's result to the second. */
size_t buffer_begin_record(struct buffer *buffer, u32 kind);
void buffer_end_record(struct buffer *buffer, size_t fields_at);

/* Reading past the end gives zeroes and sets @overrun, so one check can follow many reads. */
struct cursor {
	const u8 *at, *end;
	bool overrun;
};

static inline struct cursor cursor_of(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, size ? (const u8 *)bytes + size : bytes, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

u64 cursor_number(struct cursor *cursor);

/* For a field that earlier releases did not write. */
static inline u64 cursor_optional(struct cursor *cursor)
{
	return cursor_left(cursor) ? cursor_number(cursor) : 0;
}

/* A size, and that many bytes. */
struct cursor cursor_bytes(struct cursor *cursor);
/* The same, cleaned and interned. */
const char *cursor_string(struct cursor *cursor);

#endif
