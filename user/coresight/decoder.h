/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens a trace, and feeds it through OpenCSD, a block at a time. */
#ifndef FPSTAT_CORESIGHT_DECODER_H
#define FPSTAT_CORESIGHT_DECODER_H

#include "coresight/trace.h"
#include "source/source.h"

/* @path is a snapshot folder, a perf.data, or a folder from 'perf record --kcore'. */
struct trace *trace_open(const char *path, const struct file_options *options);

/*
 * Gives a finished history to @stream or, if that is NULL, to all, in place of any earlier ones.
 * @observer, which may be NULL, sees them grow; decoding stops early once it is satisfied.
 */
int trace_decode(struct trace *trace, const struct stream *stream, bool keep_segments,
		 struct history_observer *observer);

/*
 * The stream with this @id and @cpu, where -1 stands for any. If several fit, it decodes them and
 * takes the first that has instructions.
 */
const struct stream *trace_choose_stream(struct trace *trace, int id, int cpu);

#endif
