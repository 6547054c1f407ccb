// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/perf_records.h"

#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/magic.h"
#include "coresight/trace.h"

#define MAGIC_BIG_ENDIAN "2ELIFREP"
#define PIPE_HEADER_BYTES 16
#define FEATURE_BUILD_ID 2
#define FIRST_USER_RECORD 64

struct file_header {
	char magic[8];
	u64 size;
	u64 attr_size;
	struct perf_section attrs, data, event_types;
	u64 features[4];
};

static void copy_field(const struct perf_record *record, size_t offset, void *field, size_t size)
{
	if (offset < record->size && size <= record->size - offset)
		memcpy(field, record->body + offset, size);
}

u32 record_u32(const struct perf_record *record, size_t offset)
{
	u32 value = 0;

	copy_field(record, offset, &value, sizeof(value));
	return value;
}

u64 record_u64(const struct perf_record *record, size_t offset)
{
	u64 value = 0;

	copy_field(record, offset, &value, sizeof(value));
	return value;
}

const char *record_string(const struct perf_record *record, size_t offset)
{
	return (const char *)record->body + min(offset, record->size);
}

bool perf_data_matches(const char *head, size_t size)
{
	return size >= 8 &&
	       (!memcmp(head, PERF_DATA_MAGIC, 8) || !memcmp(head, MAGIC_BIG_ENDIAN, 8));
}

static int fail_damaged(const struct perf_file *file, u64 offset)
{
	return fail("%s is damaged or cut short at byte %" PRIu64 "; copy or record it again",
		    file->name, min(offset, file->size));
}

static bool holds(const struct perf_file *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

static int read_at(struct perf_file *file, u64 offset, void *bytes, size_t size)
{
	if (!holds(file, offset, size))
		return fail_damaged(file, offset);
	if ((offset != file->position && fseeko(file->stream, offset, SEEK_SET)) ||
	    fread(bytes, 1, size, file->stream) != size)
		return fail_errno("cannot read %s", file->name);
	file->position = offset + size;
	return 0;
}

/* Each event says for itself which fields end its records. */
static int read_event(struct perf_file *file, u64 offset, u64 size, bool first)
{
	struct perf_event_attr attr = {};
	struct perf_section ids;
	u64 type, id;

	if (read_at(file, offset, &attr, PERF_ATTR_SIZE_VER0) ||
	    read_at(file, offset + size - sizeof(ids), &ids, sizeof(ids)))
		return -1;
	type = attr.sample_id_all ? attr.sample_type : 0;
	if (first)
		file->sample_type = type;
	for (u64 i = 0; i < ids.size / sizeof(id); i++) {
		bool added;

		if (read_at(file, ids.offset + i * sizeof(id), &id, sizeof(id)))
			return -1;
		*(u64 *)table_intern(&file->sample_types, &id, sizeof(id), sizeof(type), &added) =
			type;
		if (!added)
			return fail_damaged(file, ids.offset);
	}
	return 0;
}

static int check_header(const struct perf_file *file, const struct file_header *header)
{
	if (!perf_data_matches(header->magic, sizeof(header->magic)))
		return fail(
			"%s is not a CoreSight trace; name a perf.data from 'perf record -e cs_etm//', or a snapshot's folder",
			file->name);
	if (memcmp(header->magic, PERF_DATA_MAGIC, sizeof(header->magic)))
		return fail(
			"%s is big-endian; convert it with 'perf script -i %s | fpstat report -'",
			file->name, file->name);
	if (header->size == PIPE_HEADER_BYTES)
		return fail(
			"%s is from 'perf record -o -'; record a trace to a file, or convert samples with 'perf script -i %s | fpstat report -'",
			file->name, file->name);
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_section) ||
	    !holds(file, header->data.offset, header->data.size))
		return fail_damaged(file, file->size);
	if (!header->data.size)
		return fail("%s has no records; perf was killed before it could finish the file",
			    file->name);
	return 0;
}

/* The features' sections are listed after the data, in the order of their bits. */
static int find_build_ids(struct perf_file *file, const struct file_header *header)
{
	u64 earlier = header->features[0] & ((1 << FEATURE_BUILD_ID) - 1);

	if (!(header->features[0] & 1 << FEATURE_BUILD_ID))
		return 0;
	return read_at(file,
		       file->data.offset + file->data.size +
			       __builtin_popcountll(earlier) * sizeof(struct perf_section),
		       &file->build_ids, sizeof(file->build_ids));
}

int perf_file_init(struct perf_file *file, const char *name, int fd, u64 size)
{
	struct file_header header = {};

	*file = (struct perf_file){ .name = name, .size = size, .stream = fdopen(dup(fd), "r") };
	if (!file->stream)
		return fail_errno("cannot read %s", name);
	if (read_at(file, 0, &header, min(size, (u64)sizeof(header))) ||
	    check_header(file, &header))
		return -1;
	file->data = header.data;
	for (u64 i = 0; i < header.attrs.size / header.attr_size; i++)
		if (read_event(file, header.attrs.offset + i * header.attr_size, header.attr_size,
			       !i))
			return -1;
	return find_build_ids(file, &header);
}

void perf_file_deinit(struct perf_file *file)
{
	if (file->stream)
		fclose(file->stream);
	table_clear(&file->sample_types);
}

/* Reads struct sample_id backwards. */
static void read_sample_id(const struct perf_file *file, struct perf_record *record)
{
	u64 type = file->sample_type;
	size_t at = record->size;

	if (type & PERF_SAMPLE_IDENTIFIER) {
		u64 id = record_u64(record, at -= 8);
		const u64 *own = table_find(&file->sample_types, &id, sizeof(id));

		type = own ? *own : type;
	}
	if (type & PERF_SAMPLE_CPU)
		record->cpu = record_u32(record, at -= 8);
	if (type & PERF_SAMPLE_STREAM_ID)
		at -= 8;
	if (type & PERF_SAMPLE_ID)
		at -= 8;
	if (type & PERF_SAMPLE_TIME)
		record->time_ns = record_u64(record, at -= 8);
	if (type & PERF_SAMPLE_TID) {
		record->pid = record_u32(record, at - 8);
		record->tid = record_u32(record, at - 4);
	}
}

int perf_file_next(struct perf_file *file, struct perf_section *section, struct perf_record *record)
{
	struct perf_event_header header;
	u64 payload;

	if (!section->size)
		return 0;
	if (read_at(file, section->offset, &header, sizeof(header)))
		return -1;
	if (header.size < sizeof(header) || header.size > section->size)
		return fail_damaged(file, section->offset);
	record->type = header.type;
	record->misc = header.misc;
	record->position = section->offset;
	record->end = section->offset + header.size;
	record->time_ns = 0;
	record->pid = record->tid = record->cpu = -1;
	record->size = header.size - sizeof(header);
	if (read_at(file, file->position, record->body, record->size))
		return -1;
	record->body[record->size] = '\0';
	if (header.type < FIRST_USER_RECORD && header.type != PERF_RECORD_SAMPLE)
		read_sample_id(file, record);

	payload = header.type == RECORD_AUXTRACE ? record_u64(record, 0) : 0;
	if (payload > section->size - header.size)
		return fail_damaged(file, section->offset);
	section->offset += header.size + payload;
	section->size -= header.size + payload;
	return 1;
}
