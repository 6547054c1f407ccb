// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/comparison.h"

#include <math.h>
#include <string.h>

#include "profile/noise.h"
#include "profile/ranking.h"
#include "base/units.h"

static bool is_mere_address(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_ADDRESS || function_is_unnamed(symbol->function);
}

static bool has_address(const struct stack *stack)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (is_mere_address(stack->frames[i].symbol))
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

		if (is_mere_address(symbol))
			symbol = symbol_intern(&(struct symbol){ .name = MARKER_UNKNOWN,
								 .image = symbol->image,
								 .kind = SYMBOL_ADDRESS });
		*vector_add(&side->frames) = (struct frame){ .symbol = symbol };
	}
	return (struct stack){ .id = stack->id,
			       .depth = stack->depth,
			       .frames = side->frames.items };
}

/* One of these may be all that there is of a user stack. No kernel stack ends in them. */
static bool stands_for_user(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_MARKER &&
	       (!strcmp(symbol->name, MARKER_USER) || !strcmp(symbol->name, MARKER_GONE) ||
		!strcmp(symbol->name, MARKER_TRUNCATED ":unmapped]"));
}

static struct stack without_user(const struct sample *sample)
{
	struct stack stack = *sample->stack;

	stack.depth = sample->context == CONTEXT_USER ? 0 : stack_find_user(&stack);
	if (stack.depth > 1 && stands_for_user(stack.frames[stack.depth - 1].symbol))
		stack.depth--;
	return stack;
}

/* The squares of nanoseconds and of periods would overflow. */
static u64 square_root_of_scale(const struct profile *profile)
{
	if (profile->unit == UNIT_EVENTS)
		return max(profile->origin->period / 1024, (u64)1);
	return profile->unit == UNIT_NANOSECONDS ? NSEC_PER_USEC : 1;
}

/* Elsewhere, as in folded stacks, a weight counts separate samples, each of which squares to 1. */
static u64 square_of(const struct profile *profile, const struct sample *sample)
{
	u64 weight = sample->weight, step = square_root_of_scale(profile);
	u64 root = (weight + step - 1) / step;
	bool is_one_sample = profile->unit == UNIT_NANOSECONDS || profile->unit == UNIT_EVENTS ||
			     profile->origin->features & ORIGIN_LATENESS;

	if (sample->flags & SAMPLE_DIGESTED)
		return root * min(root, max(profile->origin->period / step, (u64)1));
	return is_one_sample && !profile->origin->sums_periods ? root * root : weight;
}

static int side_put(struct sink *sink, struct event *event)
{
	struct side *side = container_of(sink, struct side, sink);
	struct profile_entry *entry;
	struct event copy = *event;
	struct stack stack;
	u64 square;

	if (!charge_counts(&side->profile->options, event))
		return sink_put(&side->profile->sink, event);

	stack = side->drops_user ? without_user(&event->sample) : *event->sample.stack;
	stack = without_addresses(side, &stack);
	copy.sample.stack = &stack;
	entry = profile_add(side->profile, &copy);
	square = square_of(side->profile, &event->sample);
	side->squares += square;
	if (entry)
		entry->squares += square;
	if (side->breakdown)
		breakdown_add(side->breakdown, &copy, entry, square);
	return 0;
}

struct side *side_create(const struct origin *origin, const struct charge_options *options)
{
	struct side *side = xcalloc(1, sizeof(*side));
	double root;

	side->sink.put = side_put;
	side->profile = profile_create(origin, options);
	root = square_root_of_scale(side->profile);
	side->squares_scale = origin->sums_periods ? origin->period : root * root;
	return side;
}

void side_destroy(struct side *side)
{
	if (side->breakdown)
		breakdown_destroy(side->breakdown);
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

/* How many of perf's events one of @side's weight is. Without a period, its samples are like @other's. */
static double events_in_weight(const struct side *side, const struct side *other)
{
	if (side->profile->unit == UNIT_EVENTS)
		return 1;
	return side->profile->origin->period ?: side_sample_weight(other);
}

double comparison_whole(const struct comparison *comparison, enum when when)
{
	const struct profile *first = comparison->sides[BEFORE]->profile;
	const struct profile *own = comparison->sides[when]->profile;

	if (!comparison->options.absolute)
		return own->totals.weight;
	if (own->unit != first->unit)
		return first->totals.weight *
		       events_in_weight(comparison->sides[BEFORE], comparison->sides[when]) /
		       events_in_weight(comparison->sides[when], comparison->sides[BEFORE]);
	if (own->unit == UNIT_SAMPLES && own->origin->hz && first->origin->hz)
		return (double)first->totals.weight * own->origin->hz / first->origin->hz;
	return first->totals.weight;
}

/* In usual samples, so that two runs with different periods can be pooled. */
static struct tally tally_of(const struct side *side, u64 weight, u64 squares)
{
	double usual = side_sample_weight(side);

	return (struct tally){ weight / usual, squares * side->squares_scale / (usual * usual) };
}

static struct trial trial_of(const struct comparison *comparison, enum when when, u64 weight,
			     u64 squares)
{
	const struct side *side = comparison->sides[when];
	struct trial trial = {
		.inside = tally_of(side, weight, squares),
		.exposure = comparison_whole(comparison, when) / side_sample_weight(side),
	};

	if (!comparison->options.absolute)
		trial.outside = tally_of(side, side->profile->totals.weight - weight,
					 side->squares - squares);
	return trial;
}

/* Each of @nr_tests gets an equal part of the risk. */
static struct change judge(const struct comparison *comparison, const u64 weights[2],
			   const u64 squares[2], size_t nr_tests)
{
	struct change change;
	struct trial trials[2];

	for (enum when when = BEFORE; when <= AFTER; when++) {
		trials[when] = trial_of(comparison, when, weights[when], squares[when]);
		change.weights[when] = weights[when];
		change.percents[when] = 100.0 * weights[when] / comparison_whole(comparison, when);
	}
	change.significant =
		comparison_can_judge(comparison) &&
		noise_chance(&trials[BEFORE], &trials[AFTER]) * nr_tests < COMPARISON_RISK;
	return change;
}

static bool is_wanted(const struct comparison *comparison, const struct subject *subject)
{
	return !comparison->options.only || subject_matches(subject, comparison->options.only);
}

static bool is_outside_kernel(const struct subject *subject)
{
	static const struct {
		enum context context;
		const char *marker;
	} kinds[] = {
		{ CONTEXT_USER, MARKER_USER },
		{ CONTEXT_GUEST, MARKER_GUEST },
		{ CONTEXT_UNEXPLAINED, MARKER_UNEXPLAINED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(subject->name, subject->group == GROUP_CONTEXT ?
						   context_names[kinds[i].context] :
						   kinds[i].marker))
			return true;
	return false;
}

static void judge_subject(const struct comparison *comparison, struct ranking *const rankings[2],
			  struct subject_change *change)
{
	size_t nr_tests = comparison->subjects.count * (1 + group_nests(comparison->options.group));
	const struct rank *a = ranking_find(rankings[BEFORE], &change->subject);
	const struct rank *b = ranking_find(rankings[AFTER], &change->subject);

	change->self = judge(comparison, (u64[]){ a->self.weight, b->self.weight },
			     (u64[]){ a->self_squares, b->self_squares }, nr_tests);
	change->total = judge(comparison, (u64[]){ a->total, b->total },
			      (u64[]){ a->total_squares, b->total_squares }, nr_tests);
	change->spare = (a->total == a->total_idle && b->total == b->total_idle) ||
			is_outside_kernel(&change->subject);
}

static void compare_subjects(struct comparison *comparison)
{
	struct ranking *rankings[2];

	for (enum when when = BEFORE; when <= AFTER; when++) {
		rankings[when] = ranking_create(comparison->sides[when]->profile, subject_all,
						comparison->options.group);
		vector_for_each(rank, &rankings[when]->ranks) {
			const struct subject *subject = &(*rank)->subject;
			bool is_new = when == BEFORE ||
				      !ranking_find(rankings[BEFORE], subject)->subject.name;

			if (is_new && is_wanted(comparison, subject))
				vector_add(&comparison->subjects)->subject = *subject;
		}
	}
	vector_for_each(change, &comparison->subjects)
		judge_subject(comparison, rankings, change);
	ranking_destroy(rankings[BEFORE]);
	ranking_destroy(rankings[AFTER]);
}

static bool chain_is_wanted(const struct comparison *comparison, struct chain chain)
{
	for (struct subject link; (link = chain_pop(&chain)).name;)
		if (is_wanted(comparison, &link))
			return true;
	return false;
}

static void find_unmatched(struct comparison *comparison, enum when when)
{
	const struct chains *own = comparison->chains[when];

	vector_for_each(chain, &own->list) {
		u64 weights[2] = {}, squares[2] = {};

		if (chains_hold(comparison->chains[!when], *chain) ||
		    !chain_is_wanted(comparison, **chain))
			continue;
		weights[when] = (*chain)->weight;
		squares[when] = (*chain)->squares;
		*vector_add(&comparison->unmatched[when].stacks) =
			(struct stack_change){ *chain, judge(comparison, weights, squares,
							     own->list.count) };
	}
}

struct comparison *comparison_create(const struct side *before, const struct side *after,
				     const struct comparison_options *options)
{
	struct comparison *comparison = xmalloc(sizeof(*comparison));
	enum group root = group_nests(options->group) ? GROUP_FUNCTION : options->group;

	*comparison = (struct comparison){ .sides = { before, after }, .options = *options };
	compare_subjects(comparison);
	comparison->chains[BEFORE] = chains_create(before->profile, subject_all, root);
	comparison->chains[AFTER] = chains_create(after->profile, subject_all, root);
	find_unmatched(comparison, BEFORE);
	find_unmatched(comparison, AFTER);
	return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
	for (enum when when = BEFORE; when <= AFTER; when++) {
		chains_destroy(comparison->chains[when]);
		free(comparison->unmatched[when].stacks.items);
	}
	free(comparison->subjects.items);
	free(comparison);
}

bool comparison_can_judge(const struct comparison *comparison)
{
	return side_knows_samples(comparison->sides[BEFORE]) &&
	       side_knows_samples(comparison->sides[AFTER]);
}

static double weight_moved(const struct change *change)
{
	return fabs((double)change->weights[AFTER] - change->weights[BEFORE]);
}

static int by_size(const struct change *a, const struct change *b)
{
	if (a->significant != b->significant)
		return compare(b->significant, a->significant);
	if (fabs(change_points(a)) != fabs(change_points(b)))
		return compare(fabs(change_points(b)), fabs(change_points(a)));
	return compare(weight_moved(b), weight_moved(a));
}

static int by_self_change(const void *a, const void *b)
{
	const struct subject_change *x = a, *y = b;

	return by_size(&x->self, &y->self) ?: subject_compare(&x->subject, &y->subject);
}

static int by_total_change(const void *a, const void *b)
{
	const struct subject_change *x = a, *y = b;

	return by_size(&x->total, &y->total) ?: by_self_change(a, b);
}

void comparison_sort(struct comparison *comparison, bool by_total)
{
	vector_sort(&comparison->subjects, by_total ? by_total_change : by_self_change);
}

static bool grew(const struct change *change, double points)
{
	return change->significant && change_points(change) > points;
}

bool change_is_regression(const struct subject_change *change, double points)
{
	return !change->spare && (grew(&change->self, points) || grew(&change->total, points));
}
