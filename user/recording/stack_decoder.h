/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a chunk's symbols, and its tree of frames. */
#ifndef FPSTAT_RECORDING_STACK_DECODER_H
#define FPSTAT_RECORDING_STACK_DECODER_H

#include "event/event.h"
#include "recording/chunk.h"

struct stack_node {
	struct frame frame;
	u32 parent, depth;
	u64 stack_id;
};

/* All zeroes is a new one. */
struct stack_decoder {
	VECTOR(const struct symbol *) symbols; /* by number; they outlast their chunk */
	VECTOR(struct stack_node) nodes;
	struct stack stack;
	struct frame frames[STACK_MAX_DEPTH];
};

/* Returns whether the chunk's symbols are well formed. */
bool stack_decoder_begin_chunk(struct stack_decoder *self, struct sections *sections);
/* Reads a new scene's stack. Returns its node, or -1 if it is malformed. */
ssize_t stack_decoder_read(struct stack_decoder *self, struct sections *sections);
/* It lasts until the next call. */
const struct stack *stack_decoder_stack(struct stack_decoder *self, u32 node);
void stack_decoder_forget_symbols(struct stack_decoder *self);
void stack_decoder_deinit(struct stack_decoder *self);

#endif
