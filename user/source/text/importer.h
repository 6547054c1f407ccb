/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of other profilers' text share: the loop over lines, and making events. */
#ifndef FPSTAT_SOURCE_TEXT_IMPORTER_H
#define FPSTAT_SOURCE_TEXT_IMPORTER_H

#include "base/table.h"
#include "source/source.h"
#include "source/text/lines.h"

/* How many lines a title or a warning above the data may have. */
#define IMPORTER_TITLE_LINES 20

/* A frame, and the context that it proves its stack to be in; CONTEXT_TASK proves nothing. */
struct text_frame {
	struct frame frame;
	u8 context;
};

struct left_out {
	const char *event;
	u64 samples;
};

/* Picks one of a file's events, or of bpftrace's maps: their samples must never be added up. */
struct choice {
	const char *wanted; /* by the user; NULL for the first */
	/* private */
	char *chosen; /* NULL until a sample of it comes */
	VECTOR(struct left_out) left_out;
};

void choice_deinit(struct choice *choice);
/* Whether to read @samples of @event. If not, they are counted as left out. */
bool choice_takes(struct choice *choice, const char *event, u64 samples);

struct importer {
	struct source source;
	const struct text_format *format;
	struct reader *reader;
	struct sink *sink;		  /* while a line is read */
	struct table known_frames;	  /* by their text, for the format to fill */
	VECTOR(struct text_frame) frames; /* of the sample being read, innermost first */
	struct choice choice;
	/* private */
	VECTOR(struct frame) key;
	struct table stacks, tasks;
	u64 total;
	struct skipped skipped;
};

/* Each of these returns 0, or -1 after fail(). */
struct text_format {
	size_t size; /* of its state, which starts with a struct importer and is zeroed */
	/* Completes the origin. @head is a head_copy() whose last line is whole. */
	int (*learn)(struct importer *importer, char *head, const struct file_options *options);
	/* @line is not blank, and has no blanks at its end. A failure is given the line's number. */
	int (*read_line)(struct importer *importer, char *line, size_t length);
	int (*finish)(struct importer *importer); /* optional */
	void (*release)(struct importer *importer);
};

/* Takes @reader. */
struct source *importer_open(const struct text_format *format, struct reader *reader,
			     const struct file_options *options);

/* Defines the struct format @name, which reads @text_format. */
#define DEFINE_TEXT_FORMAT(name, matches, text_format)                           \
	static struct source *open_text(struct reader *reader, const char *path, \
					const struct file_options *options)      \
	{                                                                        \
		return importer_open(&(text_format), reader, options);           \
	}                                                                        \
	const struct format name = { matches, open_text }

/* Makes markers, "0x..." and "name#2" what they were before an export. It may change @name. */
struct text_frame importer_frame(char *name, u64 address, struct symbol description);

static inline int importer_add_frame(struct importer *importer, const struct text_frame *frame)
{
	if (importer->frames.count == STACK_MAX_DEPTH)
		return fail("the stack is deeper than the limit of %d frames", STACK_MAX_DEPTH);
	*vector_add(&importer->frames) = *frame;
	return 0;
}

/* The task lasts until the next importer_put(). */
const struct task *importer_task(struct importer *importer, const char *name, s32 pid, s32 tid);
/*
 * Completes @event, a sample, with the frames added so far and their context, and delivers it. The
 * context that it comes with stands if it has no frames.
 */
int importer_put(struct importer *importer, struct event *event);

/* Fails if a NUL would hide the rest of @line. */
int importer_check_line(const char *line, size_t length);
/* Counts the current line as left out. */
void importer_skip(struct importer *importer, const char *line);
/* Says that the last stack has no end, and is left out. */
void importer_tell_cut_stack(const struct importer *importer);

#endif
