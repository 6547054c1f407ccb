// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/side.h"

#include "base/units.h"

static bool has_address(const struct stack *stack)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (stack->frames[i].symbol->kind == SYMBOL_ADDRESS)
			return true;
	return false;
}

/* The result lasts until the next call. */
static struct stack without_addresses(struct side *side, const struct stack *stack)
{
	if (!has_address(stack))
		return *stack;
	side->frames.count = 0;
	for (u32 i = 0; i < stack->depth; i++) {
		const struct symbol *symbol = stack->frames[i].symbol;

		if (symbol->kind == SYMBOL_ADDRESS)
			symbol = symbol_intern(&(struct symbol){ .name = MARKER_UNKNOWN,
								 .image = symbol->image,
								 .kind = SYMBOL_ADDRESS });
		*vector_add(&side->frames) = (struct frame){ .symbol = symbol };
	}
	return (struct stack){ stack->id, stack->depth, side->frames.items };
}

/* The squares of nanoseconds and of periods would overflow. */
static u64 square_root_of_scale(const struct profile *profile)
{
	if (profile->unit == UNIT_EVENTS)
		return max(profile->origin->period / 1024, (u64)1);
	return profile->unit == UNIT_NANOSECONDS ? NSEC_PER_USEC : 1;
}

static int side_put(struct sink *sink, struct event *event)
{
	struct side *side = container_of(sink, struct side, sink);
	struct event copy = *event;
	struct stack stack;

	if (!charge_counts(&side->profile->options, event))
		return sink_put(&side->profile->sink, event);
	stack = without_addresses(side, event->sample.stack);
	copy.sample.stack = &stack;
	profile_add(side->profile, &copy);
	if (side->squares != side->profile) {
		u64 step = square_root_of_scale(side->profile);
		u64 root = (copy.sample.weight + step - 1) / step;

		copy.sample.weight = root * root;
		profile_add(side->squares, &copy);
	}
	return 0;
}

struct side *side_create(const struct origin *origin, const struct charge_options *options)
{
	struct side *side = xmalloc(sizeof(*side));
	struct profile *profile = profile_create(origin, options);
	bool heavy = profile->unit == UNIT_NANOSECONDS || profile->unit == UNIT_EVENTS ||
		     origin->features & ORIGIN_LATENESS;
	double root = square_root_of_scale(profile);

	*side = (struct side){
		.sink.put = side_put,
		.profile = profile,
		.squares =
			heavy && !origin->sums_periods ? profile_create(origin, options) : profile,
		.squares_scale = origin->sums_periods ? origin->period : root * root,
	};
	return side;
}

void side_destroy(struct side *side)
{
	if (side->squares != side->profile)
		profile_destroy(side->squares);
	profile_destroy(side->profile);
	free(side->frames.items);
	free(side);
}

bool side_knows_samples(const struct side *side)
{
	const struct origin *origin = side->profile->origin;

	return !origin->sums_periods || origin->period;
}

double side_sample_weight(const struct side *side)
{
	const struct profile *profile = side->profile;

	if (profile->origin->sums_periods)
		return profile->origin->period ?: 1;
	return profile->unit == UNIT_EVENTS ? (double)profile->totals.weight / profile->count : 1;
}
