/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A chunk's stacks as one tree of frames, and the symbols that they use, in both directions. */
#ifndef FPSTAT_RECORDING_FRAMES_H
#define FPSTAT_RECORDING_FRAMES_H

#include "event/event.h"
#include "recording/chunk.h"
#include "base/cache.h"

struct node_key {
	u64 parent, address, symbol;
};

struct outer_key {
	u64 root, stack_id;
};

struct known_symbol {
	u32 number;	/* in the file; 0 until it is used */
	u32 copies;	/* written in the epoch of @last_chunk */
	u64 last_chunk; /* that used it */
};

struct stack_encoder {
	/* Nodes are numbered through all chunks, so what the cache holds expires by itself. */
	u64 root, last_node;
	struct buffer *sections; /* the encoder's, by kind */
	u64 chunk;
	u32 epoch_chunks;
	u32 last_number;
	const struct image *last_image;
	u64 last_start;
	size_t event_bytes; /* of the symbols that the event in hand has added; zero it for each */
	void (*spill)(struct stack_encoder *self);
	VECTOR(struct known_symbol) symbols;   /* by id */
	CACHE(struct node_key, u64, 14) nodes; /* a miss only makes the chunk a few bytes longer */
	CACHE(struct outer_key, u64, 11) outer_nodes;
};

/*
 * @self must be all zeroes. With @standalone, each chunk holds every symbol that it uses, but for
 * those that were spilt. One event's names can outgrow a chunk: then @spill is called, and must move
 * SECTION_SYMBOLS and SECTION_NAMES to a chunk of their own.
 */
void stack_encoder_init(struct stack_encoder *self, struct buffer *sections, bool standalone,
			void (*spill)(struct stack_encoder *self));
void stack_encoder_deinit(struct stack_encoder *self);
void stack_encoder_next_chunk(struct stack_encoder *self);

/* Writes @stack as a node of the tree and the frames that the tree still lacks. */
void stack_encoder_put(struct stack_encoder *self, const struct stack *stack);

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
