/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks the stream that a user means. */
#ifndef FPSTAT_CORESIGHT_CHOOSE_H
#define FPSTAT_CORESIGHT_CHOOSE_H

#include "coresight/trace.h"

/* -1 stands for any. */
struct stream_choice {
	int id, cpu;
};

/* If several fit, it decodes them and takes the first that has instructions. */
const struct stream *trace_choose_stream(struct trace *trace, struct stream_choice choice);

#endif
