// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/bytes.h"

#include "base/text.h"

void buffer_grow(struct buffer *buffer, size_t room)
{
	size_t size = buffer_size(buffer), capacity = 2 * size + room;

	buffer->start = xreallocarray(buffer->start, capacity, 1);
	buffer->at = buffer->start + size;
	buffer->end = buffer->start + capacity;
}

void buffer_put_number(struct buffer *buffer, u64 number)
{
	buffer_reserve(buffer, NUMBER_MAX_BYTES);
	buffer_store(buffer, number);
}

void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!size)
		return;
	buffer_reserve(buffer, size);
	buffer->at = mempcpy(buffer->at, bytes, size);
}

void buffer_put_string(struct buffer *buffer, const char *string)
{
	size_t length = string ? strlen(string) : 0;

	buffer_put_number(buffer, length);
	buffer_put_bytes(buffer, string, length);
}

size_t buffer_begin_record(struct buffer *buffer, u32 kind)
{
	buffer_put_number(buffer, kind);
	buffer_put_number(buffer, 0);
	return buffer_size(buffer);
}

/* One byte was kept for the size. The fields of a long record move up. */
void buffer_end_record(struct buffer *buffer, size_t fields_at)
{
	size_t size = buffer_size(buffer) - fields_at;
	u8 number[NUMBER_MAX_BYTES];
	size_t extra = store_number(number, size) - number - 1;

	if (extra) {
		buffer_reserve(buffer, extra);
		memmove(buffer->start + fields_at + extra, buffer->start + fields_at, size);
		memcpy(buffer->start + fields_at, number + 1, extra);
		buffer->at += extra;
	}
	buffer->start[fields_at - 1] = number[0];
}

static void cursor_overrun(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->overrun = true;
}

u64 cursor_number(struct cursor *cursor)
{
	size_t length = cursor_left(cursor) ? __builtin_ctz(*cursor->at | 0x100) + 1 : 1;
	const u8 *bytes = cursor->at;
	u64 number = 0;

	if (length > cursor_left(cursor)) {
		cursor_overrun(cursor);
		return 0;
	}
	cursor->at += length;
	for (size_t i = length; --i;)
		number = number << 8 | bytes[i];
	return length == NUMBER_MAX_BYTES ? number : (number << 8 | *bytes) >> length;
}

struct cursor cursor_bytes(struct cursor *cursor)
{
	u64 size = cursor_number(cursor);

	if (cursor->overrun || size > cursor_left(cursor)) {
		cursor_overrun(cursor);
		return *cursor;
	}
	cursor->at += size;
	return cursor_of(cursor->at - size, size);
}

const char *cursor_string(struct cursor *cursor)
{
	struct cursor string = cursor_bytes(cursor);

	return text_intern_length(cursor_left(&string) ? (const char *)string.at : "",
				  cursor_left(&string));
}
