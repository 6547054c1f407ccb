/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calls and returns of one stream, after GDB's model of a branch trace. A segment is an unbroken
 * run of instructions in one activation of a function. docs/trace.md gives the rules.
 *
 * What comes later changes the past: a return shows a caller that was there all along, and a gap
 * is bridged by what follows it. So activations only link to each other while the trace is read,
 * and levels are worked out from the links at the end.
 */
#ifndef FPSTAT_CORESIGHT_HISTORY_H
#define FPSTAT_CORESIGHT_HISTORY_H

#include "coresight/places.h"
#include "event/event.h"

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

/* How an activation came from its parent. */
enum link {
	LINK_CALL,
	LINK_EXCEPTION,
	LINK_TAIL_CALL, /* it returns in its parent's stead */
	LINK_SWITCH,	/* the same, and it takes its parent's place in the stack */
};

struct activation {
	const struct symbol *function;
	struct activation *parent; /* NULL if the trace does not tell */
	struct activation *same;   /* the one before a gap that this turned out to be, or NULL */
	struct activation *last_child; /* if it is shared; a loop will call it again */
	struct thread *thread;
	u64 return_address; /* of a call or an exception; 0 if unknown */
	u64 instructions;   /* its own */
	u8 link;
	u8 tail_calls; /* in a row, down to this one */
	bool user;
	/* For numbering the segments: */
	bool has_level;
	s32 level;
	u32 first_segment, last_segment, caller_segment;
};

/* Segments and instructions count from 1, and 0 stands for none. A gap is one of each. */
struct segment {
	u64 first_instruction;
	struct activation *activation; /* NULL for a gap */
	s32 level;
	union {
		u32 caller;
		u32 gap; /* an index into the history's gaps */
	};
	u32 previous, next; /* pieces of the same activation */
};

/* Where an activation will go on once code that the trace does not show has returned. */
struct resumption {
	struct activation *activation;
	u64 address;
};

#define MAX_RESUMPTIONS 16

/* One task's part of the history. */
struct thread {
	const struct task *task;
	struct activation *current;
	struct place place;	/* of its last instruction */
	enum transfer transfer; /* how it left that */
	u64 next_address;	/* what lies after that */
	bool cut_off;		/* by a gap */
	struct resumption resumptions[MAX_RESUMPTIONS];
	u32 nr_resumptions;
	s32 lowest_level;
	u32 last_segment;
};

/* A point where a thread goes on with no link to what it did before. */
struct seam {
	struct activation *before; /* to bridge from; NULL if nothing can be */
	struct activation *after;
	struct activation *anchor; /* unless bridged, @after lies @rise levels above this */
	int rise;
	bool at_entry; /* @after starts with its first instruction */
	size_t gap;    /* its number, from 1; 0 for none */
};

/* Part of a segment, or a gap, as it is read. */
struct stretch {
	u64 segment, first_instruction;
	const struct symbol *function; /* NULL for a gap */
	struct range range;
	const struct gap *gap;
};

struct history_observer {
	/* Returns whether it wants more. */
	bool (*see)(struct history_observer *observer, const struct stretch *stretch);
};

struct history_totals {
	u64 ranges, instructions; /* as decoded, with the ranges that became gaps */
	u64 exceptions, exception_returns, contexts;
	u64 segments, numbered_instructions; /* both with the gaps */
	u64 gaps, gaps_by_reason[GAP_REASON_COUNT], bridged;
	u64 tasks;
};

struct history {
	struct history_totals totals;
	VECTOR(struct activation *) activations;
	VECTOR(struct segment) segments; /* only if kept; complete after history_finish() */
	VECTOR(struct gap) gaps;	 /* likewise */
	struct history_observer *observer;
	bool satisfied; /* the observer wants no more */

	/* private */
	struct places *places;
	bool keeps_segments;
	struct table threads, shared;
	struct arena arena;
	VECTOR(struct seam) seams;
	struct thread *thread;
	bool user;
	bool in_segment;
	bool in_gap;
	struct gap gap;
};

/*
 * Without @keep_segments, equal calls from one activation share one of their own, so that memory
 * follows the number of distinct stacks and not the length of the trace.
 */
struct history *history_create(struct kallsyms *kallsyms, bool keep_segments,
			       struct history_observer *observer);
void history_destroy(struct history *history);

/* Comes before all else. @task must outlive the history's use. */
void history_set_context(struct history *history, const struct task *task, bool user);
void history_add_range(struct history *history, const struct range *range);
/* @address, in @mapping or in none, is where the interrupted code would go on. */
void history_add_exception(struct history *history, const struct mapping *mapping, u64 address);
void history_add_gap(struct history *history, struct gap gap);
/* Closes a gap that is still open. */
void history_end(struct history *history);
/* In finish.c: ends it, bridges the gaps, and gives the segments their levels and links. */
void history_finish(struct history *history);

static inline void history_count_bridged(struct history *history, size_t gap)
{
	history->totals.bridged += !!gap;
	if (gap && history->keeps_segments)
		history->gaps.items[gap - 1].bridged = true;
}

/* The number of the last instruction of the segment numbered @number. */
static inline u64 history_segment_end(const struct history *history, u64 number)
{
	if (number == history->segments.count)
		return history->totals.numbered_instructions;
	return history->segments.items[number].first_instruction - 1;
}

/* The one that stands for all that were joined with @activation. NULL gives NULL. */
static inline struct activation *activation_find(struct activation *activation)
{
	while (activation && activation->same) {
		activation->same = activation->same->same ?: activation->same;
		activation = activation->same;
	}
	return activation;
}

static inline struct activation *activation_parent(const struct activation *activation)
{
	return activation_find(activation->parent);
}

/* The one that was called, and that led to @activation through tail calls and switches. */
static inline struct activation *activation_entered(struct activation *activation)
{
	while (activation->link >= LINK_TAIL_CALL)
		activation = activation_parent(activation);
	return activation;
}

/* The one that lies a level above @activation, or NULL. */
static inline struct activation *activation_above(struct activation *activation)
{
	while (activation->link == LINK_SWITCH)
		activation = activation_parent(activation);
	return activation_parent(activation);
}

#endif
