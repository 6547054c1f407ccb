/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one door to everything that fpstat writes. A regular file changes only when its new content
 * is whole: until then, and after any failure, it is as it was. Anything else, and whatever is
 * named by a descriptor, is written to as it stands.
 */
#ifndef FPSTAT_BASE_OUTPUT_H
#define FPSTAT_BASE_OUTPUT_H

#include <stdio.h>

#include "base/memory.h"

struct output {
	FILE *file; /* after one failed write, nothing more reaches @fd */
	int fd;
	char *name;	/* for messages */
	bool is_draft;	/* nobody sees it before output_commit() */
	char *old_path; /* where the file that a recording displaced has gone, or NULL */
	/* private */
	char *path;	  /* with links followed */
	char *draft_name; /* beside @path; NULL if the draft will be copied into @target_fd */
	int target_fd;
	bool is_recording, borrows_fd;
	bool may_reach_terminal; /* a pipe too, as to grep or less */
	int error;
};

/*
 * No report or export may write over a precious file: one that this run uses, or a recording, which
 * cannot be made again. They are known by inode and by content, whatever they are called. Whoever
 * opens an input calls one of these. @role is a constant, such as "an input".
 */
void output_protect_input(int fd);
void output_protect_path(const char *path, const char *role);
/* For a command that runs for weeks, between its rounds: a file's inode may be another's by then. */
void output_forget_files(void);

/* NULL and "-" are standard output. It refuses precious files, so open the inputs first. */
struct output *output_create(const char *path);
/* A recording is private to its owner, and moves the file that had its name to NAME.old. */
struct output *output_create_recording(const char *path);
/* Whether @path would be written to as it stands. */
bool output_is_stream(const char *path);
/* Flushes, reports any write that failed, and publishes a draft. Streams and recordings may go on. */
int output_commit(struct output *output);
/* Returns -1, after a fail() that names the output and errno's cause. */
int output_fail(const struct output *output);
/* Discards a draft that was never committed. */
void output_destroy(struct output *output);
DEFINE_SCOPED(struct output *, output_destroy)

#endif
