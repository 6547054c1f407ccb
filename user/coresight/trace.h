/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CoreSight trace, whichever container it came in. The trace's bytes stay in their files. */
#ifndef FPSTAT_CORESIGHT_TRACE_H
#define FPSTAT_CORESIGHT_TRACE_H

#include "coresight/history.h"
#include "symbols/world.h"

#define TRCCONFIGR_CONTEXT_ID (1 << 6)
#define TRCCONFIGR_PID_IN_VMID (1 << 15)

/* What a trace unit's registers say about its packets. */
struct unit_registers {
	u32 configr, devarch;
	u32 idr[14];
};

/* The output of one trace unit, and so of one CPU. */
struct stream {
	u8 id;
	u16 cpu;
	u32 sink; /* the streams of one sink share its frames */
	bool ete;
	struct unit_registers registers;
	struct task anyone;	 /* what runs, where the trace does not tell */
	struct history *history; /* NULL unless the last trace_decode() took this stream */
};

enum framing {
	FRAMING_RAW,	/* the bytes of one stream */
	FRAMING_MEMORY, /* 16-byte frames that mix the streams of a sink */
	FRAMING_PROBE,	/* frames and their sync words, in a DSTREAM probe's blocks */
};

/* Trace that was written in one go. Decoding starts afresh with each. */
struct chunk {
	u64 time_ns, position; /* when it ended, as in struct change */
	int fd;
	u64 offset, size;
	u32 stream; /* the index of its stream, or of any stream of its sink */
	s32 tid;    /* who runs until the trace says otherwise; -1 if unknown */
	enum framing framing;
	enum gap_reason ending; /* why no more follows */
};

/* A snapshot has no processes. Each core has one space for each of these. */
enum regime {
	REGIME_EL1_NON_SECURE,
	REGIME_EL1_SECURE,
	REGIME_EL2,
	REGIME_EL3,
	REGIME_COUNT
};

static inline s32 snapshot_space(u32 stream, enum regime regime)
{
	return stream * REGIME_COUNT + regime;
}

struct trace {
	const char *name; /* for messages */
	char *folder;	  /* the input, or the folder that holds it */
	char *symfs;	  /* @folder, unless the user named another */
	bool snapshot;
	VECTOR(struct stream) streams;
	VECTOR(struct chunk) chunks; /* in order of time */
	VECTOR(int) fds;	     /* of the chunks */
	struct code_files files;
	struct world world;
	u64 nr_fixed;		   /* mappings from trace_map() */
	struct kallsyms *kallsyms; /* NULL for none */
};

void trace_destroy(struct trace *trace);
DEFINE_SCOPED(struct trace *, trace_destroy)
void trace_drop_histories(struct trace *trace);

/* Names, on standard error, the files that were needed and could not be used. */
void trace_notice_missing(const struct trace *trace);

/* For the containers. */
int snapshot_read(struct trace *trace);
int perf_data_read(struct trace *trace, int fd, u64 size);
bool perf_data_matches(const char *head, size_t size);

/* The kernel's ELF file in --symfs, loaded, or NULL if there is none. */
struct code_file *trace_find_vmlinux(struct trace *trace, const char *build_id);
/* Maps the code of a loaded ELF file into a space for good, @shift bytes from its addresses. */
void trace_map_elf(struct trace *trace, s32 space, struct code_file *file, u64 shift);
/* Adds a mapping that is there from the start. It covers those that were added before it. */
void trace_map(struct trace *trace, s32 space, struct mapping mapping);

#endif
