// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/comparison.h"

#include <math.h>
#include <string.h>

#include "profile/noise.h"
#include "profile/ranking.h"

/* How many of perf's events one of @side's weight is. Without a period, its samples are like @other's. */
static double events_in_weight(const struct side *side, const struct side *other)
{
	if (side->profile->unit == UNIT_EVENTS)
		return 1;
	return side->profile->origin->period ?: side_sample_weight(other);
}

/* The weight that counts as 100% in a run. */
static double whole_of(const struct comparison *comparison, enum when when)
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
		.exposure = whole_of(comparison, when) / side_sample_weight(side),
	};

	if (!comparison->options.absolute)
		trial.outside = tally_of(side, side->profile->totals.weight - weight,
					 side->squares->totals.weight - squares);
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
		change.percents[when] = 100.0 * weights[when] / whole_of(comparison, when);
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

struct rankings {
	struct ranking *weights[2], *squares[2];
};

static void judge_subject(const struct comparison *comparison, const struct rankings *rankings,
			  struct subject_change *change)
{
	size_t nr_tests = comparison->subjects.count * (1 + group_nests(comparison->options.group));
	u64 self[2], self_squares[2], total[2], total_squares[2], busy = 0;

	for (enum when when = BEFORE; when <= AFTER; when++) {
		const struct rank *rank = ranking_find(rankings->weights[when], &change->subject);
		const struct rank *square = ranking_find(rankings->squares[when], &change->subject);

		self[when] = rank->self.weight;
		self_squares[when] = square->self.weight;
		total[when] = rank->total;
		total_squares[when] = square->total;
		busy += rank->total - rank->total_idle;
	}
	change->self = judge(comparison, self, self_squares, nr_tests);
	change->total = judge(comparison, total, total_squares, nr_tests);
	change->spare = !busy || is_outside_kernel(&change->subject);
}

static void compare_subjects(struct comparison *comparison)
{
	enum group group = comparison->options.group;
	struct rankings rankings;

	for (enum when when = BEFORE; when <= AFTER; when++) {
		rankings.weights[when] =
			ranking_create(comparison->sides[when]->profile, SUBJECT_ALL, group);
		rankings.squares[when] =
			ranking_create(comparison->sides[when]->squares, SUBJECT_ALL, group);
		vector_for_each(rank, &rankings.weights[when]->ranks) {
			const struct subject *subject = &(*rank)->subject;
			bool is_new =
				when == BEFORE ||
				!ranking_find(rankings.weights[BEFORE], subject)->subject.name;

			if (is_new && is_wanted(comparison, subject))
				vector_add(&comparison->subjects)->subject = *subject;
		}
	}
	vector_for_each(change, &comparison->subjects)
		judge_subject(comparison, &rankings, change);
	for (enum when when = BEFORE; when <= AFTER; when++) {
		ranking_destroy(rankings.weights[when]);
		ranking_destroy(rankings.squares[when]);
	}
}

static bool chain_is_wanted(const struct comparison *comparison, struct chain chain)
{
	for (struct subject link; (link = chain_pop(&chain)).name;)
		if (is_wanted(comparison, &link))
			return true;
	return false;
}

static struct chains *chains_of(const struct comparison *comparison, const struct profile *profile)
{
	enum group group = comparison->options.group;

	return chains_create(profile, SUBJECT_ALL, group_nests(group) ? GROUP_FUNCTION : group);
}

static void find_unmatched(struct comparison *comparison, enum when when)
{
	struct chains *squares __scoped(chains_destroy) =
		chains_of(comparison, comparison->sides[when]->squares);
	const struct chains *own = comparison->chains[when];

	vector_for_each(chain, &own->list) {
		u64 weights[2] = {}, its_squares[2] = {};

		if (chains_weigh(comparison->chains[!when], *chain) ||
		    !chain_is_wanted(comparison, **chain))
			continue;
		weights[when] = (*chain)->weight;
		its_squares[when] = chains_weigh(squares, *chain);
		*vector_add(&comparison->unmatched[when].stacks) =
			(struct stack_change){ *chain, judge(comparison, weights, its_squares,
							     own->list.count) };
	}
}

struct comparison *comparison_create(const struct side *before, const struct side *after,
				     const struct comparison_options *options)
{
	struct comparison *comparison = xmalloc(sizeof(*comparison));

	*comparison = (struct comparison){ .sides = { before, after }, .options = *options };
	compare_subjects(comparison);
	comparison->chains[BEFORE] = chains_of(comparison, before->profile);
	comparison->chains[AFTER] = chains_of(comparison, after->profile);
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
