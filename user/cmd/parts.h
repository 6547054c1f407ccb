/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a command's operands stand for, as far as --since and --until need them. */
#ifndef FPSTAT_CMD_PARTS_H
#define FPSTAT_CMD_PARTS_H

#include "cmd/arguments.h"
#include "cmd/pipeline.h"

struct part {
	char *path;
	const char *operand; /* that is @path itself, or the folder that it was found in */
	/* Until parts_choose(), that of an agent's file holds only what its name tells. */
	struct origin origin;
	const char *host; /* interned, and never NULL once it is chosen */
	/* private */
	bool in_folder, is_known, is_left_out;
	struct source *held;
};

struct parts {
	const char *name;     /* of them all; interned */
	struct period period; /* by the calendar; it may be narrowed before parts_choose() */
	VECTOR(struct part *) chosen; /* by their start */
	bool wants_hosts;	      /* the events get LABEL_HOST */
	u64 unreadable;		      /* files in folders that were too damaged to open */
	/* private */
	const struct arguments *arguments;
	u32 flags;
	VECTOR(struct part) all;
	size_t nr_opened;
	bool has_events;
};

/* Lists them, and opens none of an agent's. @arguments must outlive it. */
struct parts *parts_create(const struct arguments *arguments, u32 flags);
void parts_destroy(struct parts *parts);
DEFINE_SCOPED(struct parts *, parts_destroy)

/* Fails, and ends its message with @advice, unless every part tells its time of day. */
int parts_check_dated(const struct parts *parts, const char *advice);
/* Before parts_choose(): spares it those for which @test is true. */
void parts_leave_out(struct parts *parts, bool (*test)(void *context, const struct part *part),
		     void *context);
/* Reads the origins of those that the period needs. It fails if there is none. */
int parts_choose(struct parts *parts);
/* A pipeline of one chosen part's events in the period. Each can be opened once. */
struct source *parts_open(struct parts *parts, struct part *part);
/* The same without regard to the period. */
struct source *parts_open_whole(struct parts *parts, struct part *part);
/* The labels that such a pipeline adds to a file of this @origin. */
u32 parts_added_labels(const struct parts *parts, const struct origin *origin);
/* After all were read: fails, naming the range that exists, if the period held nothing. */
int parts_check_found(const struct parts *parts);

/* The range that exists, by the calendar. Its end is UINT64_MAX if the last part is a pipe. */
struct period parts_extent(const struct parts *parts);

#endif
