/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf.data's header and its sequence of records, as tools/perf's perf.data-file-format has them. */
#ifndef FPSTAT_CORESIGHT_PERF_RECORDS_H
#define FPSTAT_CORESIGHT_PERF_RECORDS_H

#include <stdio.h>

#include "base/table.h"

/* Those that perf adds, and those that old kernel headers lack. */
enum {
	RECORD_AUX_HW_ID = 21,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

struct perf_section {
	u64 offset, size;
};

struct perf_record {
	u32 type;
	u16 misc;
	u64 position; /* in the file */
	u64 end;      /* where the trace bytes of an AUXTRACE record begin */
	/* From the end of a kernel's record; 0 and -1 if it does not say. */
	u64 time_ns;
	s32 pid, tid, cpu;
	/* Read @body with the functions below. They give zeroes for what lies past @size. */
	size_t size;
	u8 body[UINT16_MAX + 1];
};

u32 record_u32(const struct perf_record *record, size_t offset);
u64 record_u64(const struct perf_record *record, size_t offset);
const char *record_string(const struct perf_record *record, size_t offset);

struct perf_file {
	const char *name;
	FILE *stream;
	u64 size;
	struct perf_section data, build_ids;
	u64 sample_type;	   /* of the first event */
	struct table sample_types; /* by event id */
	u64 position;
};

/* Reads the header. Call perf_file_deinit() even if it fails. */
int perf_file_init(struct perf_file *file, const char *name, int fd, u64 size);
void perf_file_deinit(struct perf_file *file);

/* Takes the first record off @section. Returns 1, or 0 at its end, or -1. */
int perf_file_next(struct perf_file *file, struct perf_section *section,
		   struct perf_record *record);

#endif
