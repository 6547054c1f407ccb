/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stacks of bare names with a count, as collapsers, bcc and bpftrace print them. Such a file does
 * not say outright which frames are the kernel's, nor what was counted, so its head is read twice:
 * first for evidence, and then for its samples.
 */
#ifndef FPSTAT_SOURCE_TEXT_NAMES_H
#define FPSTAT_SOURCE_TEXT_NAMES_H

#include "source/text/importer.h"

/* What a function's name alone tells about whether it, and the frames around it, are the kernel's. */
enum clue {
	CLUE_NONE,
	CLUE_USER_START,   /* where a program or one of its threads begins */
	CLUE_KERNEL_ENTRY, /* where a program enters the kernel */
	CLUE_KERNEL_START, /* where a kernel thread, or a stack that fpstat cut off, begins */
	CLUE_KERNEL,	   /* no program has a function of this name */
};

enum clue clue_of(const char *name);

struct placed_name {
	struct name *name;
	enum symbol_kind kind;
};

struct names {
	struct importer importer;
	enum symbol_kind usual; /* of frames for which there is no evidence */
	bool is_surveying;
	/* private */
	VECTOR(struct placed_name) stack; /* innermost first */
	size_t border; /* 1 more than the frames inside it; 0 if none is marked */
	bool marks_kernel;
	struct table sides; /* name -> a bit for each kind that it had in the head */
	struct {
		u64 all, large, huge, divisor;
	} counts;
};

/* Passes the lines of @head to the format's read_line(), with @is_surveying set. */
void names_survey(struct names *names, char *head, const struct file_options *options);
void names_deinit(struct names *names);

/* Adds the caller of the frame before. "-" and "--" mark the border with user code. */
int names_add(struct names *names, const char *text);
/* The same for a @line in perf's form, which it changes. */
int names_add_perf_frame(struct names *names, char *line);
/* Of two stacks that are printed in either order, the kind of the first; it may be unplaced. */
enum symbol_kind names_kind_of_first(const struct names *names, size_t first_depth);
/* Makes one stack of them, with the kernel's inside. */
void names_join(struct names *names, size_t first_depth, enum symbol_kind first_kind);
/* Gives @kind to the frames added so far that have none. */
void names_place(struct names *names, enum symbol_kind kind);
/* Delivers the frames added so far. @task is NULL for none. */
int names_put(struct names *names, const char *task, s32 pid, u64 count);
/* Forgets them instead. */
void names_drop(struct names *names);

/* Returns 0, or -1 after fail(). */
int parse_count(const char *text, u64 *count);

#endif
