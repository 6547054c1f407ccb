// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/trace.h"

#include <unistd.h>

#include "base/error.h"
#include "symbols/files.h"

#define MAX_MISSING_NOTICES 10

void trace_map(struct trace *trace, s32 space, struct mapping mapping)
{
	*vector_add(&trace->world.changes) = (struct change){
		.position = trace->nr_fixed++, .kind = CHANGE_MAP, .pid = space, .mapping = mapping
	};
}

void trace_map_elf(struct trace *trace, s32 space, struct code_file *file, u64 shift)
{
	vector_for_each(segment, &file->elf->segments)
		if (segment->executable)
			trace_map(trace, space,
				  code_files_map(&trace->files, file, segment->offset,
						 segment->size, segment->address + shift));
}

struct code_file *trace_find_vmlinux(struct trace *trace, const char *build_id)
{
	const char *name = folder_has(trace->symfs, "vmlinux") ? "vmlinux" : "boot/vmlinux";
	struct code_file *file;

	if (!folder_has(trace->symfs, name))
		return NULL;
	file = code_files_get(&trace->files, trace->symfs, name);
	file->build_id = build_id;
	return code_file_load(file) && file->elf ? file : NULL;
}

void trace_drop_histories(struct trace *trace)
{
	vector_for_each(stream, &trace->streams)
		if (stream->history)
			history_destroy(take(stream->history));
}

void trace_destroy(struct trace *trace)
{
	trace_drop_histories(trace);
	if (trace->kallsyms)
		kallsyms_destroy(trace->kallsyms);
	world_clear(&trace->world);
	code_files_clear(&trace->files);
	vector_for_each(fd, &trace->fds)
		close(*fd);
	free(trace->fds.items);
	free(trace->chunks.items);
	free(trace->streams.items);
	free(trace->symfs);
	free(trace->folder);
	free(trace);
}

void trace_notice_missing(const struct trace *trace)
{
	size_t missing = 0;

	vector_for_each(file, &trace->files.all)
		if ((*file)->problem && missing++ < MAX_MISSING_NOTICES)
			notice("no code from %s: %s", (*file)->name, (*file)->problem);
	if (missing > MAX_MISSING_NOTICES)
		notice("no code from %zu more files, which 'fpstat trace summary' lists",
		       missing - MAX_MISSING_NOTICES);
	if (missing && !trace->snapshot)
		notice("looked in %s; give --symfs a folder with the traced machine's files",
		       trace->symfs);
}
