// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf.data's streams and chunks, its tasks and mappings, and where its kernel's code is. */
#include <linux/perf_event.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "coresight/perf_records.h"
#include "coresight/trace.h"
#include "symbols/files.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"
#define KCORE "kcore_dir/kcore"
#define KCORE_KALLSYMS "kcore_dir/kallsyms"

#define BUILD_ID_BYTES 20
#define MISC_BUILD_ID_SIZE (1 << 15)

/* These are from Linux's tools/perf/util/cs-etm.h and include/linux/coresight-pmu.h. */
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

/* Bytes of an AUX ring: a copy that perf made, or a piece that the kernel announced. */
struct aux_span {
	u64 offset, size; /* in the ring, counted without wrapping */
	s32 cpu, tid;
	u64 time_ns, position, flags;
};

struct aux_id {
	s32 cpu;
	u64 word;
};

struct perf_data {
	struct trace *trace;
	struct perf_file file;
	struct perf_record record;
	int fd;
	VECTOR(struct aux_span) copies, pieces;
	VECTOR(struct aux_id) ids;
	bool compressed;
	/* Where a symbol of the kernel was, which tells how far KASLR moved it. */
	u64 kernel_anchor;
	bool anchor_is_stext;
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

/* A recording for one thread may not say which CPU it ran on. Then any unit's settings serve. */
static u32 stream_of_cpu(const struct trace *trace, s32 cpu)
{
	vector_for_each(stream, &trace->streams)
		if (stream->cpu == cpu)
			return stream - trace->streams.items;
	return 0;
}

/* Since Linux 6.3 the kernel hands out ids as it needs them, and since 6.12 for each sink. */
static void apply_ids(struct perf_data *data)
{
	struct trace *trace = data->trace;

	if (!data->ids.count)
		return;
	vector_for_each(stream, &trace->streams)
		stream->id = 0;
	vector_for_each(id, &data->ids) {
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

static const struct aux_span *find_copy(const struct perf_data *data, const struct aux_span *piece)
{
	/* In snapshot mode the offset is that of the piece's end. */
	struct aux_span key = {
		.cpu = data->copies.count && data->copies.items[0].cpu < 0 ? -1 : piece->cpu,
		.tid = piece->tid,
		.offset = piece->offset - !!(piece->flags & PERF_AUX_FLAG_OVERWRITE),
	};
	size_t next = vector_partition(copy, &data->copies, by_ring_and_offset(copy, &key) <= 0);
	const struct aux_span *copy = next ? &data->copies.items[next - 1] : NULL;

	return copy && !by_ring(copy, &key) && key.offset - copy->offset < copy->size ? copy : NULL;
}

static void add_chunk(struct perf_data *data, const struct aux_span *piece,
		      const struct aux_span *copy)
{
	struct chunk chunk = {
		.time_ns = piece->time_ns,
		.position = piece->position,
		.fd = data->fd,
		.stream = stream_of_cpu(data->trace, piece->cpu),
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
		*vector_add(&data->trace->chunks) = chunk;
}

static void add_chunks(struct perf_data *data)
{
	vector_sort(&data->copies, by_ring_and_offset);
	vector_for_each(piece, &data->pieces)
		add_chunk(data, piece, find_copy(data, piece));
	if (data->pieces.count)
		return;
	/* With no word on how the copies divide, each is one chunk, of no known time. */
	vector_for_each(copy, &data->copies) {
		copy->time_ns = UINT64_MAX;
		add_chunk(data, copy, copy);
	}
}

static struct change *add_change(struct perf_data *data, enum change_kind kind, s32 pid, s32 tid)
{
	struct change *change = vector_add(&data->trace->world.changes);

	*change = (struct change){
		.time_ns = data->record.time_ns,
		.position = data->record.position,
		.kind = kind,
		.pid = pid,
		.tid = tid,
	};
	return change;
}

static struct code_file *get_file(struct trace *trace, const char *name)
{
	struct code_file *file;

	if (!text_starts_with(name, KERNEL_MAPPING))
		return code_files_get(&trace->files, trace->symfs, name);
	file = code_files_get(&trace->files, trace->symfs, KERNEL_MAPPING);
	file->hint = "record with --kcore, or put vmlinux in --symfs";
	return file;
}

static void expect_build_id(struct code_file *file, const struct perf_record *record, size_t offset,
			    size_t size)
{
	char *text __free = NULL;

	if (offset + BUILD_ID_BYTES > record->size)
		return;
	text = build_id_format(record->body + offset, min(size, (size_t)BUILD_ID_BYTES));
	/* simpleperf writes zeroes for an id that it does not know. */
	if (text[strspn(text, "0")])
		file->build_id = text_intern(text);
}

static void add_mapping(struct perf_data *data, const struct perf_record *record)
{
	bool long_form = record->type == PERF_RECORD_MMAP2;
	const char *name = record_string(record, long_form ? 64 : 32);
	u64 start = record_u64(record, 8), offset = record_u64(record, 24);
	struct code_file *file;

	if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	file = get_file(data->trace, name);
	if (long_form && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		expect_build_id(file, record, 36, record_u32(record, 32) & 0xff);
	if (text_starts_with(name, KERNEL_MAPPING)) {
		data->kernel_anchor = offset ?: start;
		data->anchor_is_stext = !strcmp(name, KERNEL_MAPPING "_stext");
		offset = 0;
	}
	add_change(data, CHANGE_MAP, record_u32(record, 0), 0)->mapping =
		code_files_map(&data->trace->files, file, offset, record_u64(record, 16), start);
}

static void add_fork(struct perf_data *data, const struct perf_record *record)
{
	struct change *change =
		add_change(data, CHANGE_FORK, record_u32(record, 0), record_u32(record, 8));

	/* The forks that perf makes up for tasks that were there already copy no memory. */
	change->parent_pid = record_u32(record, record->misc & PERF_RECORD_MISC_FORK_EXEC ? 0 : 4);
	change->parent_tid = record_u32(record, 12);
}

static int add_record(struct perf_data *data, const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mapping(data, record);
		break;
	case PERF_RECORD_COMM:
		add_change(data, CHANGE_NAME, record_u32(record, 0), record_u32(record, 4))->name =
			text_intern(record_string(record, 8));
		break;
	case PERF_RECORD_ITRACE_START:
		add_change(data, CHANGE_NAME, record_u32(record, 0), record_u32(record, 4));
		break;
	case PERF_RECORD_FORK:
		add_fork(data, record);
		break;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		data->compressed = true;
		break;
	case RECORD_AUXTRACE_INFO:
		return read_metadata(data->trace, record);
	case RECORD_AUXTRACE:
		*vector_add(&data->copies) = (struct aux_span){
			.size = word(record, 0),
			.offset = word(record, 1),
			.tid = record_u32(record, 28),
			.cpu = record_u32(record, 32),
			.position = record->end,
		};
		break;
	case PERF_RECORD_AUX:
		*vector_add(&data->pieces) = (struct aux_span){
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
		*vector_add(&data->ids) = (struct aux_id){ record->cpu, word(record, 0) };
		break;
	}
	return 0;
}

static int read_records(struct perf_data *data)
{
	const char *name = data->trace->name;
	int more;

	while ((more = perf_file_next(&data->file, &data->file.data, &data->record)) > 0)
		if (add_record(data, &data->record))
			return -1;
	if (more)
		return -1;
	if (!data->trace->streams.count)
		return fail(
			"%s holds no CoreSight trace; convert its samples with 'perf script -i %s | fpstat report -'",
			name, name);
	if (data->compressed)
		return fail("%s is from 'perf record -z'; record the trace without -z", name);
	apply_ids(data);
	add_chunks(data);
	return 0;
}

/* Each is a pid, 24 bytes that hold the id and perhaps its size, and a file's name. */
static int read_build_ids(struct perf_data *data)
{
	const struct perf_record *record = &data->record;
	int more;

	while ((more = perf_file_next(&data->file, &data->file.build_ids, &data->record)) > 0)
		expect_build_id(get_file(data->trace, record_string(record, 28)), record, 4,
				record->misc & MISC_BUILD_ID_SIZE ? record_u32(record, 24) & 0xff :
								    BUILD_ID_BYTES);
	return more;
}

static int read_kcore_symbols(struct trace *trace)
{
	char *path __free = xasprintf("%s/" KCORE_KALLSYMS, trace->folder);
	u64 size;
	int fd = folder_open(trace->folder, KCORE_KALLSYMS, &size);

	if (fd < 0)
		return fail_within("%s", path);
	close(fd);
	trace->kallsyms = kallsyms_read(path);
	return trace->kallsyms ? 0 : -1;
}

/* kcore is the kernel and its modules as they ran, patches and all. */
static int map_kcore(struct trace *trace)
{
	struct code_file *kcore = code_files_get(&trace->files, trace->folder, KCORE);

	if (!code_file_load(kcore) || !kcore->elf)
		return fail("%s/" KCORE ": %s; copy the folder again", trace->folder,
			    kcore->problem ?: "not an ELF file");
	trace_map_elf(trace, KERNEL_IMAGE_SPACE, kcore, 0);
	if (trace->kallsyms || !folder_has(trace->folder, KCORE_KALLSYMS))
		return 0;
	return read_kcore_symbols(trace);
}

static void map_vmlinux(struct perf_data *data)
{
	struct trace *trace = data->trace;
	struct code_file *file =
		trace_find_vmlinux(trace, get_file(trace, KERNEL_MAPPING)->build_id);
	u64 linked;

	if (!file)
		return;
	linked = data->anchor_is_stext ? file->elf->stext : file->elf->text;
	trace_map_elf(trace, KERNEL_IMAGE_SPACE, file,
		      linked && data->kernel_anchor ? data->kernel_anchor - linked : 0);
}

static void perf_data_deinit(struct perf_data *data)
{
	perf_file_deinit(&data->file);
	free(data->copies.items);
	free(data->pieces.items);
	free(data->ids.items);
}

int perf_data_read(struct trace *trace, int fd, u64 size)
{
	struct perf_data data __cleanup(perf_data_deinit) = { .trace = trace, .fd = fd };

	if (perf_file_init(&data.file, trace->name, fd, size) || read_records(&data) ||
	    read_build_ids(&data))
		return -1;
	if (folder_has(trace->folder, KCORE))
		return map_kcore(trace);
	map_vmlinux(&data);
	return 0;
}
