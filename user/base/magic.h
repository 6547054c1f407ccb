/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How recordings begin: for their readers, and so that no output is written over one. */
#ifndef FPSTAT_BASE_MAGIC_H
#define FPSTAT_BASE_MAGIC_H

#define CHUNK_MAGIC "\211FPS\r\n\032\n" /* ours, before each chunk */
#define PERF_DATA_MAGIC "PERFILE2"
#define TRACE_CMD_MAGIC "\027\010Dtracing"

#endif
