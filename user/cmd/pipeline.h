/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A source with stages behind it, which is a source again. */
#ifndef FPSTAT_CMD_PIPELINE_H
#define FPSTAT_CMD_PIPELINE_H

#include "source/source.h"

enum input_flags {
	/* As the source gave them, for a recording: not classified, and without Binder clients. */
	INPUT_RAW = 1 << 0,
	/* With EVENT_SLICE. */
	INPUT_SLICES = 1 << 1,
	/* A folder or a period with nothing in it yet is no failure. */
	INPUT_GROWING = 1 << 2,
	/* The command shows a progress of its own. */
	INPUT_QUIET = 1 << 3,
};

/* Owns @source, and starts with a copy of its origin. */
struct source *pipeline_create(struct source *source);
/* Owns @stage, which may be NULL for none. */
void pipeline_add(struct source *pipeline, struct stage *stage);

/* The labels that pipeline_interpret() adds to a source of this @origin. */
u32 pipeline_added_labels(const struct origin *origin, u32 flags, bool wants_pids);
/* Adds what every view of one run needs: the judging of lateness, Binder clients and, if wanted, pids. */
void pipeline_interpret(struct source *pipeline, u32 flags, bool wants_pids);

#endif
