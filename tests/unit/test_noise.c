// SPDX-License-Identifier: GPL-2.0-or-later
/* fpstat diff on runs drawn from known distributions: it must see real changes, and only those. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "profile/comparison.h"
#include "profile/noise.h"

#define FUNCTIONS 100
#define PAIRS 100

static const struct origin recorded = { .features = ORIGIN_LATENESS };
static const struct task task = { .id = 1, .name = "task" };
static struct frame frames[FUNCTIONS];
static unsigned short seed[3];

struct run {
	int samples;
	double heavy;  /* the chance that a sample weighs fifty ticks */
	double growth; /* the chance that a sample goes to f7, whatever was drawn */
};

static struct side *draw(struct run run)
{
	struct side *side = side_create(&recorded, &(struct charge_options){});

	for (int i = 0; i < run.samples; i++) {
		int function = erand48(seed) < run.growth ? 7 : FUNCTIONS * pow(erand48(seed), 4);
		struct stack stack = { .id = function + 1,
				       .depth = 1,
				       .frames = &frames[function] };
		struct event event = {
			.task = &task,
			.sample = { .stack = &stack,
				    .context = CONTEXT_TASK,
				    .weight = erand48(seed) < run.heavy ? 50 : 1 },
		};

		sink_put(&side->sink, &event);
	}
	return side;
}

/* Of PAIRS comparisons, those in which a function that matches @name changed significantly. */
static int count_alarms(struct run first, struct run second, const char *name, bool absolute)
{
	int alarms = 0;

	for (int pair = 0; pair < PAIRS; pair++) {
		struct side *before __scoped(side_destroy) = draw(first);
		struct side *after __scoped(side_destroy) = draw(second);
		struct comparison *comparison __scoped(comparison_destroy) = comparison_create(
			before, after, &(struct comparison_options){ .absolute = absolute });
		bool alarm = false;

		vector_for_each(change, &comparison->subjects)
			alarm |=
				change->self.significant && subject_matches(&change->subject, name);
		alarms += alarm;
	}
	return alarms;
}

static void many_functions_raise_few_false_alarms(void **state)
{
	const struct run run = { .samples = 3000 };

	assert_in_range(count_alarms(run, run, "*", false), 0, 2);
	assert_in_range(count_alarms(run, run, "*", true), 0, 2);
}

static void runs_of_unequal_length_raise_few_false_alarms(void **state)
{
	const struct run longer = { .samples = 10000 }, shorter = { .samples = 100 };

	assert_in_range(count_alarms(longer, shorter, "*", false), 0, 2);
}

static void heavy_samples_raise_few_false_alarms(void **state)
{
	const struct run run = { .samples = 3000, .heavy = 0.01 };

	assert_in_range(count_alarms(run, run, "*", false), 0, 2);
}

static void a_real_change_is_found(void **state)
{
	const struct run before = { .samples = 3000 }, after = { .samples = 3000, .growth = 0.04 };

	assert_in_range(count_alarms(before, after, "f7", false), PAIRS - 2, PAIRS);
}

static void large_counts_agree_with_the_normal_distribution(void **state)
{
	/* The difference's deviation is sqrt(2 * 1e8 / 4), and this is 1.96 of them. */
	const double half = 5e7, step = 1.96 * sqrt(5e7);
	const struct trial before = { { half, half }, { half, half }, 2 * half };
	const struct trial after = { { half + step, half + step },
				     { half - step, half - step },
				     2 * half };

	assert_float_equal(noise_chance(&before, &after), 0.05, 0.0005);
	assert_float_equal(noise_chance(&before, &before), 1, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_functions_raise_few_false_alarms),
		cmocka_unit_test(runs_of_unequal_length_raise_few_false_alarms),
		cmocka_unit_test(heavy_samples_raise_few_false_alarms),
		cmocka_unit_test(a_real_change_is_found),
		cmocka_unit_test(large_counts_agree_with_the_normal_distribution),
	};

	for (int i = 0; i < FUNCTIONS; i++) {
		char *name __free = xasprintf("f%d", i);

		frames[i].symbol = symbol_intern(&(struct symbol){ .name = name });
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
