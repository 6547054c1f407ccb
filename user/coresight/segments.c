// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out the levels of a history's segments, and their links, from those of its activations. */
#include "coresight/history.h"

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

void history_link_segments(struct history *history)
{
	if (!history->keeps_segments)
		return;
	link_pieces(history);
	set_levels(history);
}
