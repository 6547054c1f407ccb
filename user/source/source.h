/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where events come from. A source knows no view. */
#ifndef FPSTAT_SOURCE_SOURCE_H
#define FPSTAT_SOURCE_SOURCE_H

#include "base/calendar.h"
#include "base/memory.h"
#include "base/reader.h"
#include "event/event.h"
#include "event/origin.h"

struct source {
	struct origin origin; /* complete when the source is opened */
	/* Delivers some events, without waiting. Returns 1 if more may come, 0 at the end, or -1. */
	int (*read)(struct source *source, struct sink *sink);
	/* Optional, before the first read: it may leave out events whose times are outside @period. */
	int (*narrow)(struct source *source, struct period period);
	void (*destroy)(struct source *source);
};

static inline void source_destroy(struct source *source)
{
	source->destroy(source);
}
DEFINE_SCOPED(struct source *, source_destroy)

struct file_options {
	const char *symfs;    /* where a trace's code is; NULL for nowhere */
	const char *kallsyms; /* names for a trace's kernel code; NULL for none */
	const char *event;    /* which of perf's events or bpftrace's maps; NULL for the first */
	u32 period;	      /* what one sample adds to a count of folded stacks; 0 to infer it */
	bool quiet;	      /* the command shows a progress of its own */
	bool slices;	      /* the view draws EVENT_SLICE */
};

#define FORMAT_HEAD_BYTES (256 << 10)

/* A kind of file. */
struct format {
	/* @head is the file's first FORMAT_HEAD_BYTES, or all of it. It does not end in a NUL. */
	bool (*matches)(const char *head, size_t size);
	/* Owns @reader, even if it fails. A folder comes to trace_format alone, without a reader. */
	struct source *(*open)(struct reader *reader, const char *path,
			       const struct file_options *options);
};

extern const struct format recording_format;
extern const struct format trace_format;
extern const struct format ftrace_format;
extern const struct format perf_text_format;
extern const struct format folded_format;
extern const struct format bcc_format;
extern const struct format bpftrace_format;

#endif
