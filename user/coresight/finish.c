// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known only at a history's end: the bridges over its gaps, and its levels and links. */
#include "coresight/history.h"

#define MAX_COMPARED_DEPTH 128
#define MOST_EVIDENCE_NEEDED 5
#define MAX_TRIES 3

/* The activations that wait for a return, innermost first. */
struct chain {
	struct link_in_chain {
		struct activation *activation, *entered;
	} links[MAX_COMPARED_DEPTH];
	int depth;
};

struct match {
	int evidence;
	struct activation *before, *after;
};

static void read_chain(struct chain *chain, struct activation *activation)
{
	for (chain->depth = 0; activation && chain->depth < MAX_COMPARED_DEPTH; chain->depth++) {
		struct activation *entered = activation_entered(activation);

		chain->links[chain->depth] = (struct link_in_chain){ activation, entered };
		activation = activation_parent(entered);
	}
}

/* One function and, if both sides know, called from one place. */
static bool agree(const struct link_in_chain *a, const struct link_in_chain *b)
{
	return a->activation->function == b->activation->function &&
	       (!a->entered->return_address || !b->entered->return_address ||
		a->entered->return_address == b->entered->return_address);
}

/*
 * The chains must agree from some pair on until one of them ends. So for each way to slide one
 * along the other, it is enough to count inwards from that end.
 */
static struct match find_match(const struct seam *seam)
{
	struct chain before, after;
	struct match best = {};

	read_chain(&before, activation_find(seam->before));
	read_chain(&after, activation_find(seam->after));
	for (int slide = 1 - after.depth; slide < before.depth; slide++) {
		int last = min(after.depth, before.depth - slide) - 1, at = last;

		/* A function that was just entered is not one that was running before. */
		while (at >= seam->at_entry && at + slide >= 0 &&
		       agree(&before.links[at + slide], &after.links[at]))
			at--;
		if (last - at > best.evidence)
			best = (struct match){ last - at, before.links[at + 1 + slide].activation,
					       after.links[at + 1].activation };
	}
	return best;
}

/* Tail calls before the gap are kept, and the shorter chain gets the callers of the longer. */
static void join(struct activation *before, struct activation *after)
{
	while (after && before->function == after->function) {
		struct activation *entered = activation_entered(before);
		struct activation *caller = activation_parent(after);

		after->same = before;
		if (!entered->parent) {
			entered->parent = caller;
			entered->link = after->link;
			entered->return_address = after->return_address;
			return;
		}
		before = activation_parent(entered);
		after = caller;
	}
}

static bool bridge_some(struct history *history, int evidence_needed)
{
	bool any = false;

	vector_for_each(seam, &history->seams) {
		struct match match;

		if (!seam->before)
			continue;
		match = find_match(seam);
		if (match.evidence < evidence_needed)
			continue;
		join(match.before, match.after);
		seam->before = NULL;
		history_count_bridged(history, seam->gap);
		any = true;
	}
	return any;
}

/*
 * Joins the stacks on the two sides of a gap where they agree, those with the most evidence first.
 * With the depth and the number of tries bounded, time is linear in the number of gaps.
 */
static void bridge_gaps(struct history *history)
{
	/* Each bridge lengthens chains, and may give the next one what it lacked. */
	for (int evidence = MOST_EVIDENCE_NEEDED; evidence; evidence--)
		for (int tries = 0; tries < MAX_TRIES && bridge_some(history, evidence); tries++)
			;
}

static int levels_below_parent(const struct activation *activation)
{
	return activation->link != LINK_SWITCH;
}

/*
 * Gives a level to @activation and to its callers. The first of them that has one decides. If
 * none has, @activation gets @level.
 */
static s32 settle_level(struct activation *activation, s32 level)
{
	struct activation *at;
	s32 depth = 0;

	activation = activation_find(activation);
	for (at = activation; at && !at->has_level; at = activation_parent(at))
		depth += levels_below_parent(at);
	if (at)
		level = at->level + depth;
	for (at = activation; at && !at->has_level; at = activation_parent(at)) {
		at->level = level;
		at->has_level = true;
		level -= levels_below_parent(at);
	}
	return activation->level;
}

static void set_levels(struct history *history)
{
	vector_for_each(seam, &history->seams)
		settle_level(seam->after,
			     seam->anchor ? settle_level(seam->anchor, 0) - seam->rise : 0);

	vector_for_each(segment, &history->segments) {
		struct thread *thread = segment->activation ? segment->activation->thread : NULL;

		if (!thread)
			continue;
		segment->level = settle_level(segment->activation, 0);
		if (!thread->last_segment || segment->level < thread->lowest_level)
			thread->lowest_level = segment->level;
		thread->last_segment = segment - history->segments.items + 1;
	}
	vector_for_each(segment, &history->segments)
		if (segment->activation)
			segment->level -= segment->activation->thread->lowest_level;
}

/* The piece that made the call or, if that came before the trace, the first one after it. */
static u32 calling_segment(struct activation *activation)
{
	const struct activation *caller = activation_above(activation);

	return caller ? caller->last_segment ?: caller->first_segment : 0;
}

static void link_pieces(struct history *history)
{
	struct segment *segments = history->segments.items;

	for (u32 number = history->segments.count; number; number--) {
		struct segment *segment = &segments[number - 1];

		segment->activation = activation_find(segment->activation);
		if (segment->activation)
			segment->activation->first_segment = number;
	}
	for (u32 number = 1; number <= history->segments.count; number++) {
		struct segment *segment = &segments[number - 1];
		struct activation *activation = segment->activation;

		if (!activation)
			continue;
		segment->previous = activation->last_segment;
		if (segment->previous)
			segments[segment->previous - 1].next = number;
		else
			activation->caller_segment = calling_segment(activation);
		segment->caller = activation->caller_segment;
		activation->last_segment = number;
	}
}

void history_finish(struct history *history)
{
	history_end(history);
	bridge_gaps(history);
	if (history->keeps_segments) {
		link_pieces(history);
		set_levels(history);
	}
}
