/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Perfetto's packets. Names, stacks and tracks are written once, just before their first use. */
#ifndef FPSTAT_EXPORT_PERFETTO_WRITER_H
#define FPSTAT_EXPORT_PERFETTO_WRITER_H

#include "export/export.h"
#include "perfetto.pb-c.h"

struct writer {
	FILE *out;
	const struct charge_options *charge;
	/* private */
	ProtobufCBuffer buffer;
	struct table event_names, function_names, mappings, frames, callstacks, tracks;
	VECTOR(u64) frame_ids;
	u64 last_uuid;
};

struct track {
	u64 uuid;
	u64 busy_until_ns; /* for the caller to keep */
	/* private */
	const char *name;
	s32 pid;
};

/* @counter says what the samples' cumulative counts are of. */
void writer_init(struct writer *writer, FILE *out, const struct charge_options *charge,
		 const char *counter);
void writer_deinit(struct writer *writer);

u64 writer_callstack(struct writer *writer, const struct stack *stack);
void writer_sample(struct writer *writer, u64 time_ns, Perfetto__PerfSample *sample);

/* @name is clean, and @parent may be NULL. */
struct track *writer_track(struct writer *writer, const struct track *parent, const char *name);
/* Also tells Perfetto the task's name. */
struct track *writer_task_track(struct writer *writer, const struct task *task);
/* @stack is text for the slice's details, or NULL. */
void writer_slice(struct writer *writer, const struct track *track, u64 time_ns,
		  const struct slice *slice, const char *stack);

#endif
