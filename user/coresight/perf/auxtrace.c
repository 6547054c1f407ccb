// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts are those of Linux's tools/perf/util/cs-etm.h and include/linux/coresight-pmu.h. */
#include "coresight/perf/auxtrace.h"

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/memory.h"

#define AUXTRACE_CS_ETM 3
#define MAGIC_ETMV3 UINT64_C(0x3030303030303030)
#define MAGIC_ETMV4 UINT64_C(0x4040404040404040)
#define MAGIC_ETE UINT64_C(0x5050505050505050)
#define AUX_FLAG_RAW 0x100

/* Words of the metadata: its header, and each CPU's parameters. */
enum {
	INFO_TYPE,
	INFO_VERSION,
	INFO_CPUS,
	INFO_SNAPSHOT,
	INFO_WORDS
};

enum {
	UNIT_CONFIGR,
	UNIT_TRACEIDR,
	UNIT_IDR0,
	UNIT_IDR1,
	UNIT_IDR2,
	UNIT_IDR8,
	UNIT_AUTHSTATUS,
	UNIT_ETMV4_WORDS,
	UNIT_DEVARCH = UNIT_ETMV4_WORDS,
};

static u64 word(const struct perf_record *record, size_t index)
{
	return record_u64(record, 8 * index);
}

static struct stream read_unit(const struct perf_record *record, size_t at, u16 cpu, bool ete)
{
	return (struct stream){
		.id = word(record, at + UNIT_TRACEIDR) & 0x7f,
		.cpu = cpu,
		.ete = ete,
		.registers = {
			.configr = word(record, at + UNIT_CONFIGR),
			.devarch = ete ? word(record, at + UNIT_DEVARCH) : 0,
			.idr[0] = word(record, at + UNIT_IDR0),
			.idr[1] = word(record, at + UNIT_IDR1),
			.idr[2] = word(record, at + UNIT_IDR2),
			.idr[8] = word(record, at + UNIT_IDR8),
		},
	};
}

static int read_metadata(struct trace *trace, const struct perf_record *record)
{
	size_t at = INFO_WORDS, words = record->size / 8;

	if ((u32)word(record, INFO_TYPE) != AUXTRACE_CS_ETM || trace->streams.count)
		return 0;
	for (u32 left = word(record, INFO_CPUS); left; left--) {
		u64 magic = word(record, at++), cpu = word(record, at++);
		u64 count = word(record, INFO_VERSION) ? word(record, at++) : UNIT_ETMV4_WORDS;

		if (magic == MAGIC_ETMV3)
			return fail(
				"%s holds ETMv3 trace; only ETMv4 and ETE are read, so use perf",
				trace->name);
		if ((magic != MAGIC_ETMV4 && magic != MAGIC_ETE) || at > words ||
		    count > words - at || count < UNIT_ETMV4_WORDS)
			return fail("%s: the cs-etm metadata is damaged; record it again",
				    trace->name);
		if (cpu >= MAX_CPUS)
			return fail("%s has CPUs past the limit of %d", trace->name, MAX_CPUS);
		*vector_add(&trace->streams) = read_unit(record, at, cpu, magic == MAGIC_ETE);
		at += count;
	}
	return 0;
}

int auxtrace_add(struct auxtrace *aux, const struct perf_record *record)
{
	switch (record->type) {
	case RECORD_AUXTRACE_INFO:
		return read_metadata(aux->trace, record);
	case RECORD_AUXTRACE:
		*vector_add(&aux->copies) = (struct aux_span){
			.size = word(record, 0),
			.offset = word(record, 1),
			.tid = record_u32(record, 28),
			.cpu = record_u32(record, 32),
			.position = record->end,
		};
		break;
	case PERF_RECORD_AUX:
		*vector_add(&aux->pieces) = (struct aux_span){
			.offset = word(record, 0),
			.size = word(record, 1),
			.flags = word(record, 2),
			.cpu = record->cpu,
			.tid = record->tid,
			.time_ns = record->time_ns,
			.position = record->position,
		};
		break;
	case RECORD_AUX_HW_ID:
		*vector_add(&aux->ids) = (struct aux_id){ record->cpu, word(record, 0) };
		break;
	}
	return 0;
}

/* A recording for one thread may not say which CPU it ran on. Then any unit's settings serve. */
static u32 stream_of_cpu(const struct trace *trace, s32 cpu)
{
	vector_for_each(stream, &trace->streams)
		if (stream->cpu == cpu)
			return stream - trace->streams.items;
	return 0;
}

/* Since Linux 6.3 the kernel hands out ids as it needs them, and since 6.12 for each sink. */
static void apply_ids(struct auxtrace *aux)
{
	struct trace *trace = aux->trace;

	if (!aux->ids.count)
		return;
	vector_for_each(stream, &trace->streams)
		stream->id = 0;
	vector_for_each(id, &aux->ids) {
		struct stream *stream = &trace->streams.items[stream_of_cpu(trace, id->cpu)];

		stream->id = id->word & 0x7f;
		stream->sink = id->word >> 56 ? id->word >> 8 : 0;
	}
}

/* Each CPU has a ring or, with --per-thread, each thread. */
static int by_ring(const struct aux_span *a, const struct aux_span *b)
{
	return compare(a->cpu, b->cpu) ?: a->cpu < 0 ? compare(a->tid, b->tid) : 0;
}

static int by_ring_and_offset(const void *left, const void *right)
{
	const struct aux_span *a = left, *b = right;

	return by_ring(a, b) ?: compare(a->offset, b->offset);
}

static const struct aux_span *find_copy(const struct auxtrace *aux, const struct aux_span *piece)
{
	/* In snapshot mode the offset is that of the piece's end. */
	struct aux_span key = {
		.cpu = aux->copies.count && aux->copies.items[0].cpu < 0 ? -1 : piece->cpu,
		.tid = piece->tid,
		.offset = piece->offset - !!(piece->flags & PERF_AUX_FLAG_OVERWRITE),
	};
	size_t next = vector_partition(copy, &aux->copies, by_ring_and_offset(copy, &key) <= 0);
	const struct aux_span *copy = next ? &aux->copies.items[next - 1] : NULL;

	return copy && !by_ring(copy, &key) && key.offset - copy->offset < copy->size ? copy : NULL;
}

static void add_chunk(struct auxtrace *aux, const struct aux_span *piece,
		      const struct aux_span *copy)
{
	struct chunk chunk = {
		.time_ns = piece->time_ns,
		.position = piece->position,
		.fd = aux->fd,
		.stream = stream_of_cpu(aux->trace, piece->cpu),
		.tid = piece->tid,
		.framing = piece->flags & AUX_FLAG_RAW ? FRAMING_RAW : FRAMING_MEMORY,
		.ending = piece->flags & PERF_AUX_FLAG_TRUNCATED ? GAP_OVERFLOW : GAP_TRACE_OFF,
	};
	u64 at = copy ? piece->offset - copy->offset : 0;

	if (copy && piece->flags & PERF_AUX_FLAG_OVERWRITE) {
		chunk.size = min(piece->size, at);
		chunk.offset = copy->position + at - chunk.size;
	} else {
		chunk.size = copy ? min(piece->size, copy->size - at) : 0;
		chunk.offset = copy ? copy->position + at : 0;
		if (chunk.size < piece->size)
			chunk.ending = GAP_NOT_SAVED;
	}
	if (chunk.size || chunk.ending != GAP_TRACE_OFF)
		*vector_add(&aux->trace->chunks) = chunk;
}

void auxtrace_finish(struct auxtrace *aux)
{
	apply_ids(aux);
	vector_sort(&aux->copies, by_ring_and_offset);
	vector_for_each(piece, &aux->pieces)
		add_chunk(aux, piece, find_copy(aux, piece));
	if (aux->pieces.count)
		return;
	/* With no word on how the copies divide, each is one chunk, of no known time. */
	vector_for_each(copy, &aux->copies) {
		copy->time_ns = UINT64_MAX;
		add_chunk(aux, copy, copy);
	}
}

void auxtrace_deinit(struct auxtrace *aux)
{
	free(aux->copies.items);
	free(aux->pieces.items);
	free(aux->ids.items);
}
