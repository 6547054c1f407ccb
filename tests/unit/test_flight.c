// SPDX-License-Identifier: GPL-2.0-or-later
/* The flight recorder's triggers and bounds, on made-up ticks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/flight.h"
#include "recording/trigger.h"

#include <cmocka.h>

#define HZ 2000
#define PERIOD_NS (NSEC_PER_SEC / HZ)

static const struct origin origin = { .hz = HZ, .start_ns = NSEC_PER_SEC };
static const struct task task = { 1, 7, 8, "jackd" };
static const struct stack no_stack = { 1, 0, NULL };

struct bench {
	struct sink counter;
	struct stage *trigger;
	u64 now_ns;
	int marks;
};

static int count_marks(struct sink *sink, struct event *event)
{
	/* A recording must get the events raw. */
	if (event->type == EVENT_SAMPLE)
		assert_false(event->sample.flags & SAMPLE_MASKED);
	container_of(sink, struct bench, counter)->marks += event->type == EVENT_MARK;
	return 0;
}

static void bench_init(struct bench *bench, struct trigger_options options)
{
	*bench = (struct bench){
		{ count_marks }, trigger_create(&options, &origin), origin.start_ns, 0
	};
	bench->trigger->next = &bench->counter;
}

static void bench_deinit(struct bench *bench)
{
	bench->trigger->destroy(bench->trigger);
}

/* Returns how many marks they caused. */
static int put(struct bench *bench, int count, enum event_type type, struct sample sample)
{
	sample.stack = &no_stack;
	sample.weight = sample.weight ?: 1;
	for (bench->marks = 0; count--;) {
		struct event event = { .type = type,
				       .time_ns = bench->now_ns += PERIOD_NS,
				       .task = &task,
				       .sample = sample };

		assert_int_equal(sink_put(&bench->trigger->sink, &event), 0);
	}
	return bench->marks;
}

static int put_ticks(struct bench *bench, int count, enum context context, u32 late_ns, u8 flags)
{
	return put(bench, count, EVENT_SAMPLE,
		   (struct sample){ .context = context, .late_ns = late_ns, .flags = flags });
}

static int put_wait(struct bench *bench, enum context context, u64 length_ms, u8 flags)
{
	return put(bench, 1, EVENT_WAIT,
		   (struct sample){ .context = context,
				    .weight = length_ms * NSEC_PER_MSEC,
				    .flags = flags });
}

static void the_threshold_allows_for_ticks_two_periods_apart(void **state)
{
	for (u64 stall_ns = 100 * NSEC_PER_USEC; stall_ns < NSEC_PER_SEC;
	     stall_ns += stall_ns / 7) {
		u32 hz = trigger_stall_hz(stall_ns);
		u64 threshold_ns = trigger_stall_threshold_ns(stall_ns, hz);

		assert_true(threshold_ns + 2e9 / hz <= stall_ns);
		assert_true(threshold_ns >= stall_ns / 2);
	}
}

static void a_slow_exit_from_idle_is_no_stall(void **state)
{
	struct bench bench __cleanup(bench_deinit);

	bench_init(&bench, (struct trigger_options){ .stall_ns = 2 * NSEC_PER_MSEC });
	assert_int_equal(put_ticks(&bench, 100, CONTEXT_IDLE, 3000, SAMPLE_AFTER_UNMASK), 0);
	assert_int_equal(put_ticks(&bench, 1, CONTEXT_IDLE, 5000000, SAMPLE_AFTER_UNMASK), 0);
	assert_int_equal(put_ticks(&bench, 1, CONTEXT_IDLE, 5000000, SAMPLE_AFTER_IRQ), 1);
	assert_int_equal(put_ticks(&bench, 1, CONTEXT_TASK, 999999, SAMPLE_AFTER_UNMASK), 0);
	assert_int_equal(put_ticks(&bench, 1, CONTEXT_TASK, 1000000, SAMPLE_AFTER_UNMASK), 1);
}

static void a_cpu_that_stays_busy_triggers_once(void **state)
{
	struct bench bench __cleanup(bench_deinit);

	bench_init(&bench, (struct trigger_options){ .kernel_percent = 80 });
	assert_int_equal(put_ticks(&bench, 3 * HZ, CONTEXT_USER, 0, 0), 0);
	assert_int_equal(put_ticks(&bench, 5 * HZ, CONTEXT_SOFTIRQ, 0, 0), 1);
	assert_int_equal(put_ticks(&bench, 2 * HZ, CONTEXT_IDLE, 0, 0), 0);
	assert_int_equal(put_ticks(&bench, 2 * HZ, CONTEXT_TASK, 0, 0), 1);
}

static void ticks_that_were_lost_do_not_lower_the_kernels_share(void **state)
{
	struct event loss = { .type = EVENT_LOSS, .loss.throttled = 3 };
	struct bench bench __cleanup(bench_deinit);
	int marks = 0;

	bench_init(&bench, (struct trigger_options){ .kernel_percent = 80 });
	for (int i = 0; i < HZ; i++) {
		bench.now_ns += loss.loss.throttled * PERIOD_NS;
		assert_int_equal(sink_put(&bench.trigger->sink, &loss), 0);
		marks += put_ticks(&bench, 1, CONTEXT_SOFTIRQ, 0, 0);
	}
	assert_int_equal(marks, 1);
}

static void the_pieces_of_a_long_wait_add_up(void **state)
{
	static const struct {
		const char *thread;
		int marks;
	} cases[] = { { "8", 1 }, { "jack*", 1 }, { "7", 0 }, { "jack", 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bench bench __cleanup(bench_deinit);

		bench_init(&bench, (struct trigger_options){ .runnable_ns = 1500 * NSEC_PER_MSEC,
							     .thread = cases[i].thread });
		assert_int_equal(put_wait(&bench, CONTEXT_SLEEPING, 9000, 0), 0);
		assert_int_equal(put_wait(&bench, CONTEXT_RUNNABLE, 1000, 0), 0);
		assert_int_equal(put_wait(&bench, CONTEXT_RUNNABLE, 1000, 0), 0);
		assert_int_equal(put_wait(&bench, CONTEXT_RUNNABLE, 1000, SAMPLE_CONTINUED),
				 cases[i].marks);
		assert_int_equal(put_wait(&bench, CONTEXT_RUNNABLE, 1000, SAMPLE_CONTINUED), 0);
	}
}

static void history_keeps_to_its_limit_of_memory(void **state)
{
	char folder[] = "/tmp/flight-XXXXXX";
	char *path __free = xasprintf("%s/f", mkdtemp(folder));
	char *saved __free = xasprintf("%s-1.fps", path);
	const struct flight_options options = { path, 3600 * NSEC_PER_SEC, 100000, 1 };
	struct flight *flight __scoped(flight_destroy) = flight_create(&options, &origin);
	struct bench bench __cleanup(bench_deinit);
	struct stat file;

	bench_init(&bench, (struct trigger_options){ .stall_ns = 2 * NSEC_PER_MSEC });
	bench.trigger->next = &flight->sink;
	for (int second = 0; second < 100; second++) {
		put_ticks(&bench, HZ, CONTEXT_TASK, 300, 0);
		put(&bench, 1, EVENT_SYNC, (struct sample){});
	}
	put_ticks(&bench, 1, CONTEXT_TASK, 5000000, SAMPLE_AFTER_UNMASK);
	assert_int_equal(stat(saved, &file), -1);
	put(&bench, 1, EVENT_SYNC, (struct sample){});
	assert_int_equal(flight_finish(flight), 0);
	assert_int_equal(stat(saved, &file), 0);
	assert_in_range(file.st_size, 80000, 101000);
	assert_int_equal(unlink(saved) ?: rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_threshold_allows_for_ticks_two_periods_apart),
		cmocka_unit_test(a_slow_exit_from_idle_is_no_stall),
		cmocka_unit_test(a_cpu_that_stays_busy_triggers_once),
		cmocka_unit_test(ticks_that_were_lost_do_not_lower_the_kernels_share),
		cmocka_unit_test(the_pieces_of_a_long_wait_add_up),
		cmocka_unit_test(history_keeps_to_its_limit_of_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
