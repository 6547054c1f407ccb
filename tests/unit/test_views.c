// SPDX-License-Identifier: GPL-2.0-or-later
/* What the views make of things that only a live source has: masking, losses, waits and time. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "profile/comparison.h"
#include "profile/recent.h"
#include "view/report.h"
#include "view/summary.h"
#include "base/append.h"

#define assert_holds(text, part)                                 \
	do {                                                     \
		if (!strstr(text, part))                         \
			fail_msg("no '%s' in:\n%s", part, text); \
	} while (0)

static const struct origin live = { .features = ORIGIN_TIMES | ORIGIN_LATENESS, .hz = 997 };
static const struct charge_options usual;
static struct labels labels; /* of the next samples */

/* @names are innermost first, with spaces between. One that starts with a digit is an address. */
static void put(struct sink *sink, const char *names, struct sample sample)
{
	const struct image *kernel = image_intern(KERNEL_IMAGE, "", 0);
	struct frame frames[8];
	struct stack stack = { .id = event_new_id(), .frames = frames };
	struct task task = { .id = event_new_id(), .name = "dd", .labels = labels };
	struct event event = {
		.type = context_is_wait(sample.context) ? EVENT_WAIT : EVENT_SAMPLE,
		.task = &task,
		.sample = sample,
	};
	char *copy __free = xstrdup(names);

	for (char *name = strtok(copy, " "); name; name = strtok(NULL, " ")) {
		u64 address = strtoull(name, NULL, 0);

		frames[stack.depth++].symbol =
			address ? symbol_for_address(address, kernel) :
				  symbol_intern(&(struct symbol){ .name = name, .image = kernel });
	}
	event.sample.stack = &stack;
	assert_int_equal(sink_put(sink, &event), 0);
}

static struct sample ticks(u8 context, u64 weight)
{
	return (struct sample){ .context = context, .weight = weight };
}

static char *text_of(const struct profile *profile, enum report_kind kind, enum group group)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	summary_print(out, profile, "");
	report_print(out, &(struct report){ .kind = kind, .group = group }, profile);
	fclose(out);
	return text;
}

static void masked_time_goes_to_the_holder_and_stays_apart(void **state)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(&live, &usual);
	char *text __free = NULL;

	put(&profile->sink, "holder caller", ticks(CONTEXT_TASK, 10));
	put(&profile->sink, "_raw_spin_unlock_irqrestore holder caller",
	    (struct sample){ .context = CONTEXT_TASK, .weight = 30, .flags = SAMPLE_MASKED });
	put(&profile->sink, "do_idle", ticks(CONTEXT_IDLE, 60));
	text = text_of(profile, REPORT_OVERVIEW, GROUP_TASK);

	assert_holds(text, "cpu0       0.0%   40.0%    0.0%    0.0%   60.0%   30.0%\n");
	assert_holds(text, " 40.00%  40.00%  30.00%      40  kernel  holder\n");
	assert_holds(text, " 30.00% 30 samples, task dd\n          [irqs-off]\n          holder\n");
	assert_holds(text, " 10.00% 10 samples, task dd\n          holder\n");
	assert_null(strstr(text, "_raw_spin_unlock"));
	assert_null(strstr(text, "do_idle"));
}

static void losses_are_stated_by_kind_with_a_remedy(void **state)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(&live, &usual);
	struct event loss = { .type = EVENT_LOSS, .loss = { 20, 4, 1, 7 } };
	char *text __free = NULL;

	put(&profile->sink, "f", ticks(CONTEXT_TASK, 75));
	assert_null(summary_loss_advice(profile));
	sink_put(&profile->sink, &loss);
	text = text_of(profile, REPORT_FLAT, GROUP_FUNCTION);

	assert_holds(text, "live: 75 samples at 997 Hz on 1 CPU\n");
	assert_holds(text, "lost 25.00% (20 ring full, 4 missed, 1 throttled) and 7 other records");
	assert_holds(text, "raise --buffer-kb, or lower -F");
}

static void a_lower_rate_is_no_remedy_for_a_ring_full_of_waits(void **state)
{
	struct origin origin = { .name = "waits.fps", .features = ORIGIN_WAITS };
	struct profile *profile __scoped(profile_destroy) = profile_create(&origin, &usual);
	struct event loss = { .type = EVENT_LOSS, .loss = { .full = 1, .events = 7 } };

	sink_put(&profile->sink, &loss);
	assert_string_equal(summary_loss_advice(profile),
			    "A ring was full: raise --buffer-kb or --min-wait.");
}

static void unexplained_time_says_what_it_may_be(void **state)
{
	struct origin origin = live;
	struct profile *profile __scoped(profile_destroy) = profile_create(&origin, &usual);

	put(&profile->sink, "", ticks(CONTEXT_HARDIRQ, 15));
	assert_null(summary_unexplained(profile));
	put(&profile->sink, "", ticks(CONTEXT_UNEXPLAINED, 1));
	assert_holds(summary_unexplained(profile), "handlers, firmware");
	origin.features |= ORIGIN_IRQS;
	assert_holds(summary_unexplained(profile), "of firmware");
}

static void waits_are_shown_in_time_and_by_kind(void **state)
{
	struct profile *profile __scoped(profile_destroy) =
		profile_create(&live, &(struct charge_options){ .off_cpu = true });
	char *text __free = NULL;

	put(&profile->sink, "schedule msleep", ticks(CONTEXT_UNINTERRUPTIBLE, 30 * NSEC_PER_MSEC));
	put(&profile->sink, "schedule msleep", ticks(CONTEXT_RUNNABLE, 10 * NSEC_PER_MSEC));
	put(&profile->sink, "busy", ticks(CONTEXT_TASK, 5));
	text = text_of(profile, REPORT_OVERVIEW, GROUP_TASK);

	assert_holds(text, "live: 40.0ms of waiting");
	assert_holds(text, "100.00%       0ns           30.0ms    10.0ms  40.0ms  dd\n");
	assert_holds(text, " 25.00% 10.0ms, task dd\n          [runnable]\n          msleep\n");
	assert_null(strstr(text, "busy"));
}

static void a_trace_is_shown_in_instructions_without_a_masked_column(void **state)
{
	const struct origin trace = { .name = "trace", .unit = UNIT_INSTRUCTIONS };
	struct profile *profile __scoped(profile_destroy) = profile_create(&trace, &usual);
	char *text __free = NULL;

	put(&profile->sink, "f", ticks(CONTEXT_TASK, 12345));
	text = text_of(profile, REPORT_FLAT, GROUP_FUNCTION);
	assert_holds(text, "trace: 12345 instructions on 1 CPU\n0 gaps in the trace\n");
	assert_holds(text, "   self   total instructions  module  function\n");
}

static void work_is_grouped_by_binder_client(void **state)
{
	const struct origin origin = { .labels = LABEL_BIT(LABEL_CLIENT) };
	struct profile *profile __scoped(profile_destroy) =
		profile_create(&origin, &(struct charge_options){ .labels = origin.labels });
	char *text __free = NULL;

	put(&profile->sink, "f", ticks(CONTEXT_TASK, 1));
	labels.of[LABEL_CLIENT] = value_get_text("camera");
	put(&profile->sink, "f", ticks(CONTEXT_TASK, 3));
	value_put(take(labels.of[LABEL_CLIENT]));
	text = text_of(profile, REPORT_FLAT, group_of_label(LABEL_CLIENT));
	assert_holds(text, "       3  camera\n");
	assert_holds(text, "       1  [none]\n");
}

static void put_in_cgroup(struct profile *profile, int number, u64 weight)
{
	char *path __free = xasprintf("/%d", number);

	labels.of[LABEL_CGROUP] = value_get_text(path);
	put(&profile->sink, "f", ticks(CONTEXT_TASK, weight));
	value_put(take(labels.of[LABEL_CGROUP]));
}

static void a_long_run_keeps_its_heavy_names_and_all_its_weight(void **state)
{
	const struct origin origin = { .labels = LABEL_BIT(LABEL_CGROUP) };
	struct profile *profile =
		profile_create(&origin, &(struct charge_options){ .labels = ~0U });
	struct ranking *ranking;

	for (int i = 1; i <= 100000; i++) {
		put_in_cgroup(profile, i, 1);
		if (i % 100 == 0) {
			put_in_cgroup(profile, 0, 3);
			profile_thin(profile);
		}
		assert_in_range(value_count(), 1, 5 * PROFILE_KEPT_VALUES);
	}
	ranking = ranking_create(profile, subject_all, group_of_label(LABEL_CGROUP));
	assert_string_equal(ranking->ranks.items[0]->subject.name, MARKER_OTHERS);
	assert_int_equal(ranking->ranks.items[0]->total, 100000 - (ranking->ranks.count - 2));
	assert_string_equal(ranking->ranks.items[1]->subject.name, "/0");
	assert_int_equal(ranking->ranks.items[1]->total, 3000);
	ranking_destroy(ranking);
	profile_destroy(profile);
	assert_int_equal(value_count(), 0);
}

static void assert_same_branches(const struct tree *pruned, const struct tree *whole, double least)
{
	for (const struct tree_node *node = &whole->root; node; node = tree_next(node)) {
		const struct tree_node *same = tree_nearest(pruned, node);

		if (100.0 * node->total < least * whole->root.total)
			continue;
		assert_int_equal(same->depth, node->depth);
		assert_int_equal(same->total, node->total);
		assert_int_equal(same->self, node->self);
	}
}

static void a_pruned_tree_has_every_heavy_branch_exactly(void **state)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(&live, &usual);

	srandom(1);
	for (int i = 0; i < 5000; i++) {
		char *names __free = NULL;

		for (long depth = 1 + random() % 8; depth--;)
			append(&names, "f%ld ", random() % (1 + random() % 9));
		put(&profile->sink, names, ticks(CONTEXT_TASK, 1 + random() % 5));
	}
	for (int inverted = 0; inverted < 2; inverted++) {
		struct tree_options options = { .inverted = inverted };
		struct tree *whole __scoped(tree_destroy) = tree_create(profile, &options);
		struct tree *pruned __scoped(tree_destroy) = NULL;

		options.min_percent = 0.1;
		pruned = tree_create(profile, &options);
		assert_same_branches(pruned, whole, options.min_percent);
		assert_in_range(pruned->count, 50, whole->count / 10);
	}
}

static void bare_addresses_do_not_differ_across_boots(void **state)
{
	struct side *before __scoped(side_destroy) = side_create(&live, &usual);
	struct side *after __scoped(side_destroy) = side_create(&live, &usual);
	struct comparison *comparison __scoped(comparison_destroy) = NULL;

	put(&before->sink, "0xffff800000001000 f", ticks(CONTEXT_TASK, 1));
	put(&after->sink, "0xffffc00000801000 f", ticks(CONTEXT_TASK, 1));
	comparison = comparison_create(before, after, &(struct comparison_options){});
	assert_int_equal(comparison->subjects.count, 2);
	assert_int_equal(comparison->unmatched[AFTER].stacks.count, 0);
}

static void absolute_changes_allow_for_the_rate(void **state)
{
	const struct origin faster = { .hz = 2 * live.hz };
	struct side *before __scoped(side_destroy) = side_create(&live, &usual);
	struct side *after __scoped(side_destroy) = side_create(&faster, &usual);
	struct comparison *comparison __scoped(comparison_destroy) = NULL;

	put(&before->sink, "f", ticks(CONTEXT_TASK, 100));
	put(&after->sink, "f", ticks(CONTEXT_TASK, 300));
	comparison =
		comparison_create(before, after, &(struct comparison_options){ .absolute = true });
	assert_float_equal(change_points(&comparison->subjects.items[0].self), 50, 0.001);
}

static void recent_time_is_three_to_five_steps(void **state)
{
	struct recent *recent __scoped(recent_destroy) = recent_create(&live, &usual);

	for (int step = 1; step <= 20; step++) {
		put(&recent->sink, "f", ticks(CONTEXT_TASK, 1));
		recent_advance(recent);
		assert_int_equal(recent_profile(recent)->totals.weight,
				 step < 3 ? step : 3 + step % 3);
	}
}

static void a_held_profile_stands_still_while_counting_goes_on(void **state)
{
	struct recent *recent __scoped(recent_destroy) = recent_create(&live, &usual);

	put(&recent->sink, "f", ticks(CONTEXT_TASK, 1));
	assert_true(recent_hold(recent, true));
	for (int step = 0; step < 9; step++) {
		put(&recent->sink, "f", ticks(CONTEXT_TASK, 10));
		recent_advance(recent);
		assert_false(recent_hold(recent, true));
		assert_int_equal(recent_profile(recent)->totals.weight, 1);
	}
	assert_true(recent_hold(recent, false));
	assert_int_equal(recent_profile(recent)->totals.weight, 30);
}

static void ever_new_stacks_shorten_recent_time(void **state)
{
	struct recent *recent __scoped(recent_destroy) = recent_create(&live, &usual);

	for (int step = 0; step < 6; step++) {
		for (int i = 0; i < 5000; i++) {
			char *names __free = xasprintf("a%d b%d c%d", i % 70, i / 70, step);

			put(&recent->sink, names, ticks(CONTEXT_TASK, 1));
		}
		recent_advance(recent);
		assert_int_equal(recent_profile(recent)->entries.count, 5000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(masked_time_goes_to_the_holder_and_stays_apart),
		cmocka_unit_test(losses_are_stated_by_kind_with_a_remedy),
		cmocka_unit_test(a_lower_rate_is_no_remedy_for_a_ring_full_of_waits),
		cmocka_unit_test(unexplained_time_says_what_it_may_be),
		cmocka_unit_test(waits_are_shown_in_time_and_by_kind),
		cmocka_unit_test(a_trace_is_shown_in_instructions_without_a_masked_column),
		cmocka_unit_test(work_is_grouped_by_binder_client),
		cmocka_unit_test(a_long_run_keeps_its_heavy_names_and_all_its_weight),
		cmocka_unit_test(a_pruned_tree_has_every_heavy_branch_exactly),
		cmocka_unit_test(bare_addresses_do_not_differ_across_boots),
		cmocka_unit_test(absolute_changes_allow_for_the_rate),
		cmocka_unit_test(recent_time_is_three_to_five_steps),
		cmocka_unit_test(a_held_profile_stands_still_while_counting_goes_on),
		cmocka_unit_test(ever_new_stacks_shorten_recent_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
