/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the caller of a user function is to be found, at one of its instructions. */
#ifndef FPSTAT_SYMBOLS_RULE_H
#define FPSTAT_SYMBOLS_RULE_H

#include "symbols/program.h"

#define INSTRUCTION_SIZE 4

enum site_use {
	SITE_RUNS,	     /* the instruction is about to run */
	SITE_ENTERED_KERNEL, /* likewise, unless the one before is a system call under way */
	SITE_CALLS,	     /* it is a call that has yet to return */
	SITE_USE_COUNT
};

enum caller_place {
	CALLER_UNKNOWN,
	CALLER_IN_LINK,	  /* in x30, and x29 is still or again the caller's */
	CALLER_IN_RECORD, /* x29 points at the function's own record */
	CALLER_HIDDEN,	  /* on the stack, but in no record: the chain skips it */
	CALLER_NONE,	  /* the function is a thread's first */
};

struct frame_rule {
	/* If @has_slot and x29 is so far above the SP, it is CALLER_IN_RECORD whatever @caller says. */
	s32 slot_offset;
	bool has_slot;
	u8 caller;
	bool has_caller; /* the CFI gives the function a return address */
	bool is_call;	 /* for SITE_CALLS: the instruction really is one */
};

/* @function holds @address. */
struct frame_rule rule_find(struct program *program, const struct symbol *function, u64 address,
			    enum site_use use);
bool rule_follows_svc(struct program *program, u64 address);

#endif
