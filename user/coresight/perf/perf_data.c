// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf.data's tasks and mappings, and where its kernel's code is. */
#include <linux/perf_event.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/files.h"
#include "coresight/perf/auxtrace.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"
#define KCORE "kcore_dir/kcore"
#define KCORE_KALLSYMS "kcore_dir/kallsyms"

#define BUILD_ID_BYTES 20
#define MISC_BUILD_ID_SIZE (1 << 15)

struct perf_data {
	struct trace *trace;
	struct perf_file file;
	struct auxtrace aux;
	struct perf_record record;
	bool compressed;
	/* Where a symbol of the kernel was, which tells how far KASLR moved it. */
	u64 kernel_anchor;
	bool anchor_is_stext;
};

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
		return 0;
	case PERF_RECORD_COMM:
		add_change(data, CHANGE_NAME, record_u32(record, 0), record_u32(record, 4))->name =
			text_intern(record_string(record, 8));
		return 0;
	case PERF_RECORD_ITRACE_START:
		add_change(data, CHANGE_NAME, record_u32(record, 0), record_u32(record, 4));
		return 0;
	case PERF_RECORD_FORK:
		add_fork(data, record);
		return 0;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		data->compressed = true;
		return 0;
	default:
		return auxtrace_add(&data->aux, record);
	}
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
	auxtrace_finish(&data->aux);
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

static int read_all(struct perf_data *data, int fd, u64 size)
{
	struct trace *trace = data->trace;

	if (perf_file_init(&data->file, trace->name, fd, size) || read_records(data) ||
	    read_build_ids(data))
		return -1;
	if (folder_has(trace->folder, KCORE))
		return map_kcore(trace);
	map_vmlinux(data);
	return 0;
}

int perf_data_read(struct trace *trace, int fd, u64 size)
{
	struct perf_data *data __free = xcalloc(1, sizeof(*data));
	int status;

	data->trace = trace;
	data->aux = (struct auxtrace){ .trace = trace, .fd = fd };
	status = read_all(data, fd, size);
	auxtrace_deinit(&data->aux);
	perf_file_deinit(&data->file);
	return status;
}
