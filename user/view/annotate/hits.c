// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/annotate/hits.h"

#include <string.h>

#include "symbols/disassemble.h"

static bool goes_by(const struct symbol *symbol, const char *name)
{
	return !strcmp(name, symbol->function->name) || !strcmp(name, symbol->clone->name) ||
	       !strcmp(name, symbol->name);
}

/* NULL for other functions. */
static struct body *body_of(struct hits *hits, const struct symbol *symbol)
{
	struct known_symbol *known;

	vector_reserve(&hits->symbols, symbol->id + 1);
	known = &hits->symbols.items[symbol->id];
	if (known->seen)
		return known->body;

	known->seen = true;
	*(const char **)table_intern(&hits->names, &symbol->start, sizeof(symbol->start),
				     sizeof(char *), NULL) = symbol->clone->name;
	if (goes_by(symbol, hits->name)) {
		known->body = *vector_add(&hits->bodies) = xcalloc(1, sizeof(struct body));
		known->body->symbol = symbol;
	}
	return known->body;
}

/* A return address stands for the call before it. */
static u64 instruction_of(const struct stack *stack, const struct frame *frame)
{
	bool exact = frame == stack->frames || frame[-1].symbol->function->role == ROLE_EXCEPTION;
	u64 start = frame->symbol->start;

	return exact || frame->address < start + INSTRUCTION_BYTES ?
		       frame->address :
		       frame->address - INSTRUCTION_BYTES;
}

static void hit_add(struct hit *hit, u64 serial, const struct sample *sample, bool innermost)
{
	if (hit->last_sample == serial)
		return;
	hit->last_sample = serial;
	*(innermost ? &hit->self : &hit->below) += sample->weight;
	if (innermost && sample->flags & SAMPLE_MASKED)
		hit->masked += sample->weight;
}

static void add_sample(struct hits *hits, const struct sample *sample)
{
	struct frame markers[2];
	struct stack shown = charge_frames(&hits->profile->options, sample, markers);
	u64 serial = ++hits->nr_samples;

	for (u32 i = 0; i < shown.depth; i++) {
		struct body *body = body_of(hits, shown.frames[i].symbol);
		u64 address;

		if (!body)
			continue;
		hit_add(&body->sum, serial, sample, !i);
		if (!shown.frames[i].address)
			continue;
		address = instruction_of(sample->stack, &shown.frames[i]);
		body->last_address = max(body->last_address, address);
		hit_add(table_intern(&body->hits, &address, sizeof(address), sizeof(struct hit),
				     NULL),
			serial, sample, !i);
	}
}

static int hits_put(struct sink *sink, struct event *event)
{
	struct hits *hits = container_of(sink, struct hits, sink);

	if (!charge_counts(&hits->profile->options, event))
		return sink_put(&hits->profile->sink, event);
	if (profile_add(hits->profile, event))
		add_sample(hits, &event->sample);
	return 0;
}

struct hits *hits_create(struct profile *profile, const char *name)
{
	struct hits *hits = xmalloc(sizeof(*hits));

	*hits = (struct hits){ .sink.put = hits_put, .profile = profile, .name = name };
	return hits;
}

void hits_destroy(struct hits *hits)
{
	vector_for_each(body, &hits->bodies) {
		table_clear(&(*body)->hits);
		free(*body);
	}
	free(hits->bodies.items);
	free(hits->symbols.items);
	table_clear(&hits->names);
	free(hits);
}
