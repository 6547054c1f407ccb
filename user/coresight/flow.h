/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the decoder tells the history: runs of instructions, and gaps. */
#ifndef FPSTAT_CORESIGHT_FLOW_H
#define FPSTAT_CORESIGHT_FLOW_H

#include "symbols/files.h"

/* How control left an instruction. */
enum transfer {
	TRANSFER_NONE,
	TRANSFER_JUMP,
	TRANSFER_INDIRECT_JUMP,
	TRANSFER_CALL,
	TRANSFER_RETURN,
	TRANSFER_EXCEPTION,
	TRANSFER_EXCEPTION_RETURN,
};

enum instruction_set {
	ISA_A64,
	ISA_A32,
	ISA_T32,
};

/* Instructions that follow each other in memory. Only the last can be a branch. */
struct range {
	u64 start, end;
	u32 count;
	enum transfer transfer;
	enum instruction_set isa;
	const struct mapping *mapping; /* holds all of it; lasts for the call that delivers it */
};

/* The size of the instruction at @address in @range. */
u32 range_step(const struct range *range, u64 address);
/* Takes the instructions that start before @end off @range, but never its last. */
struct range range_take_head(struct range *range, u64 end);

/* Gaps that follow each other are one, with the last of their reasons in this order. */
enum gap_reason {
	GAP_TRACE_OFF,
	GAP_NO_CODE,
	GAP_OUT_OF_MAPPING,
	GAP_WRONG_CODE,
	/* From here on trace is lost, and any task may have run meanwhile. */
	GAP_LOST_SYNC,
	GAP_OVERFLOW,
	GAP_NOT_SAVED,
	GAP_REASON_COUNT
};

extern const char *const gap_reason_names[GAP_REASON_COUNT];

struct gap {
	enum gap_reason reason;
	bool bridged;
	u64 address;		      /* of the code at fault; 0 for none */
	const struct code_file *file; /* that should hold it; NULL if unknown */
};

#endif
