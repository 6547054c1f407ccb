// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/diff.h"

#include "profile/ranking.h"
#include "view/calls.h"
#include "view/json.h"
#include "view/summary.h"

#define TEXT_ROWS 15
#define TEXT_STACKS 3
#define JSON_STACKS 20

static const char *const side_names[] = { [BEFORE] = "before", [AFTER] = "after" };
static const char *const fates[] = { [BEFORE] = "vanished", [AFTER] = "appeared" };

static enum unit unit_of(const struct comparison *comparison)
{
	return comparison->sides[BEFORE]->profile->unit;
}

static bool has_changed(const struct change *change)
{
	return change->weights[BEFORE] != change->weights[AFTER] || change_points(change);
}

static void add_change(struct listing *listing, enum unit unit, const struct subject *subject,
		       const struct change *change)
{
	listing_add(listing, subject);
	listing_printf(listing, "%+7.2f %c %6.2f%% %6.2f%% %9s -> %-9s ", change_points(change),
		       change->significant ? '*' : ' ', change->percents[BEFORE],
		       change->percents[AFTER], format_weight(unit, change->weights[BEFORE]).text,
		       format_weight(unit, change->weights[AFTER]).text);
	listing_name(listing, subject);
}

static void print_changes(FILE *out, struct comparison *comparison, bool total, size_t limit)
{
	enum group group = comparison->options.group;
	enum unit unit = unit_of(comparison);
	struct listing listing = {};
	size_t count = 0;

	listing_printf(&listing, "%7s   %7s %7s %14s%8s %s", "change", "before", "after",
		       unit_heading(unit), "", group_name(group));
	if (group_nests(group))
		listing_printf(&listing, total ? ", total" : ", self");

	comparison_sort(comparison, total);
	vector_for_each(row, &comparison->subjects) {
		const struct change *change = total ? &row->total : &row->self;

		if (has_changed(change) && count++ < limit)
			add_change(&listing, unit, &row->subject, change);
	}
	listing_add_rest(&listing, count, limit);
	listing_flush(&listing, out);
}

static void print_unmatched(FILE *out, const struct comparison *comparison, enum when when,
			    size_t limit)
{
	const struct stack_changes *unmatched = &comparison->unmatched[when];
	size_t count = unmatched->stacks.count;
	struct listing listing = {};

	listing_printf(&listing, "%zu stack%s %s", count, plural(count), fates[when]);
	for (size_t i = 0; i < min(count, limit); i++) {
		const struct stack_change *stack = &unmatched->stacks.items[i];

		listing_add(&listing, NULL);
		listing_printf(&listing, "%+7.2f %c ", change_points(&stack->change),
			       stack->change.significant ? '*' : ' ');
		list_stack(&listing, unit_of(comparison), *stack->chain);
	}
	listing_add_rest(&listing, count, limit);
	listing_flush(&listing, out);
}

static void print_verdict(FILE *out, const struct comparison *comparison)
{
	size_t changed = 0;

	vector_for_each(row, &comparison->subjects)
		changed += row->self.significant || row->total.significant;
	if (comparison_can_judge(comparison))
		fprintf(out, "%zu of %zu changed by more than sampling noise (*). ", changed,
			comparison->subjects.count);
	else
		fputs("Cannot judge sampling noise: the number of samples is unknown. ", out);
	fprintf(out, "Changes are in %s.\n",
		comparison->options.absolute ? "percent of the first run" : "percentage points");
}

void diff_print(FILE *out, struct comparison *comparison, const struct diff_style *style)
{
	summary_print(out, comparison->sides[BEFORE]->profile, "before  ");
	summary_print(out, comparison->sides[AFTER]->profile, "after   ");
	print_verdict(out, comparison);
	print_changes(out, comparison, false, style->limit ?: TEXT_ROWS);
	if (group_nests(comparison->options.group))
		print_changes(out, comparison, true, style->limit ?: TEXT_ROWS);
	print_unmatched(out, comparison, AFTER, style->limit ?: TEXT_STACKS);
	print_unmatched(out, comparison, BEFORE, style->limit ?: TEXT_STACKS);
}

static void json_add_change(struct json_object *object, const struct change *change)
{
	for (enum when when = BEFORE; when <= AFTER; when++)
		json_add_count(object, side_names[when], change->weights[when]);
	json_add_real(object, "change", change_points(change));
	json_add_bool(object, "significant", change->significant);
}

static void json_add_unmatched(struct json_object *root, const struct comparison *comparison,
			       enum when when, size_t limit)
{
	const struct stack_changes *unmatched = &comparison->unmatched[when];
	struct json_object *fate = json_add_object(root, fates[when]), *stacks;

	json_add_count(fate, "count", unmatched->stacks.count);
	stacks = json_add_array(fate, "stacks");
	for (size_t i = 0; i < min(unmatched->stacks.count, limit); i++) {
		struct json_object *stack = json_append_object(stacks);

		json_add_change(stack, &unmatched->stacks.items[i].change);
		json_add_stack(stack, *unmatched->stacks.items[i].chain);
	}
}

void diff_print_json(FILE *out, struct comparison *comparison, const struct diff_style *style)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object(), *changes;

	for (enum when when = BEFORE; when <= AFTER; when++)
		summary_add_json(json_add_object(root, side_names[when]),
				 comparison->sides[when]->profile);
	json_add_string(root, "group", group_name(comparison->options.group));
	json_add_bool(root, "absolute", comparison->options.absolute);
	json_add_bool(root, "judged", comparison_can_judge(comparison));

	changes = json_add_array(root, "changes");
	comparison_sort(comparison, false);
	for (size_t i = 0; i < min(comparison->subjects.count, style->limit ?: SIZE_MAX); i++) {
		const struct subject_change *change = &comparison->subjects.items[i];
		struct json_object *row = json_append_object(changes);

		json_add_subject(row, &change->subject);
		json_add_change(json_add_object(row, "self"), &change->self);
		json_add_change(json_add_object(row, "total"), &change->total);
		json_add_bool(row, "regression", change_is_regression(change, style->fail_above));
	}
	json_add_unmatched(root, comparison, AFTER, style->limit ?: JSON_STACKS);
	json_add_unmatched(root, comparison, BEFORE, style->limit ?: JSON_STACKS);
	json_print(out, root);
}
