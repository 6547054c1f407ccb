/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of perf text and folded stacks share: turning names into events. */
#ifndef FPSTAT_SOURCE_TEXT_IMPORTER_H
#define FPSTAT_SOURCE_TEXT_IMPORTER_H

#include "base/table.h"
#include "source/source.h"

/* How many lines a read delivers, and how many a title or a warning above the data may have. */
#define IMPORTER_BATCH_LINES 65536
#define IMPORTER_TITLE_LINES 20

/* A frame, and the context that it proves its stack to be in; CONTEXT_TASK proves nothing. */
struct text_frame {
	struct frame frame;
	u8 context;
};

struct importer {
	struct source source;
	struct reader *reader;
	struct table known_frames;	  /* text -> struct text_frame, for the format to fill */
	VECTOR(struct text_frame) frames; /* of the sample being read, innermost first */
	/* private */
	VECTOR(struct frame) key;
	struct table stacks, tasks;
	u64 title_lines;
	u64 total;
};

/*
 * Takes @reader, and returns head_copy() of its file, whose last line is whole. After a failure it
 * returns NULL, and @importer must still be ended.
 */
char *importer_init(struct importer *importer, struct reader *reader);
void importer_deinit(struct importer *importer);

/* Makes markers, "0x..." and "name#2" what they were before an export. It may change @name. */
struct text_frame importer_frame(char *name, u64 address, struct symbol description);
int importer_add_frame(struct importer *importer, const struct text_frame *frame);
/* The task lasts until the next importer_put(). */
const struct task *importer_task(struct importer *importer, const char *name, s32 pid, s32 tid);
/* Fails if the file's weights add up to more than a view can hold. */
int importer_count(struct importer *importer, u64 weight);
/* Completes @event, a sample, with the frames added so far and their context, and delivers it. */
int importer_put(struct importer *importer, struct event *event, struct sink *sink);

/* Passes over a line that stands before the first sample. */
void importer_skip_title(struct importer *importer, const char *line);
/* Puts the file's name and line before the failure's message. */
int importer_fail_at_line(const struct importer *importer);

/* A copy of a file's head, which ends in a NUL and has no byte order mark. */
char *head_copy(const char *head, size_t size);
/* Cuts the next line that is not blank out of such a copy. NULL at its end. */
char *head_next_line(char **rest);

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Drops trailing blanks, and returns the new length. */
static inline size_t trim_end(char *line, size_t length)
{
	while (length && is_blank(line[length - 1]))
		line[--length] = '\0';
	return length;
}

#endif
