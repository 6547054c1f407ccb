// SPDX-License-Identifier: GPL-2.0-or-later
/* The flight recorder's triggers and bounds, on made-up ticks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "recording/flight.h"
#include "stage/trigger.h"
#include "cmd/formats.h"

#include <cmocka.h>

#define HZ 2000
#define PERIOD_NS (NSEC_PER_SEC / HZ)

static const struct origin origin = { .hz = HZ, .start_ns = NSEC_PER_SEC };
static const struct task task = { .id = 1, .pid = 7, .tid = 8, .name = "jackd" };
static const struct stack no_stack = { .id = 1 };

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

/* A flight recorder whose folder does not exist until a test makes it. */
struct rig {
	struct bench bench;
	struct flight *flight;
	char *top, *folder, *path;
};

static void rig_init(struct rig *rig, u64 last_s, size_t max_bytes)
{
	rig->top = mkdtemp(xstrdup("/tmp/flight-XXXXXX"));
	rig->folder = xasprintf("%s/card", rig->top);
	rig->path = xasprintf("%s/f", rig->folder);
	rig->flight = flight_create(
		&(struct flight_options){ rig->path, last_s * NSEC_PER_SEC, max_bytes, 100 },
		&origin);
	bench_init(&rig->bench, (struct trigger_options){ .stall_ns = 2 * NSEC_PER_MSEC });
	rig->bench.trigger->next = &rig->flight->sink;
}

static void rig_deinit(struct rig *rig)
{
	char *remove __free = xasprintf("rm -r %s", rig->top);

	bench_deinit(&rig->bench);
	flight_destroy(rig->flight);
	assert_int_equal(system(remove), 0);
	free(rig->path);
	free(rig->folder);
	free(rig->top);
}

static void fly(struct rig *rig, int seconds)
{
	while (seconds--) {
		put_ticks(&rig->bench, HZ, CONTEXT_TASK, 300, 0);
		put(&rig->bench, 1, EVENT_SYNC, (struct sample){});
	}
}

/* Returns its time, once the attempts to save that it causes are over. */
static u64 stall(struct rig *rig)
{
	u64 at_ns = rig->bench.now_ns + PERIOD_NS;

	put_ticks(&rig->bench, 1, CONTEXT_TASK, 5000000, SAMPLE_AFTER_UNMASK);
	put(&rig->bench, 1, EVENT_SYNC, (struct sample){});
	for (; rig->flight->saver.writing; usleep(1000))
		saver_poll(&rig->flight->saver);
	return at_ns;
}

struct saved {
	struct sink sink;
	u64 samples, marks, mark_ns;
	off_t bytes;
};

static int count_saved(struct sink *sink, struct event *event)
{
	struct saved *saved = container_of(sink, struct saved, sink);

	saved->samples += event->type == EVENT_SAMPLE;
	if (event->type == EVENT_MARK && !saved->marks++)
		saved->mark_ns = event->time_ns;
	return 0;
}

static struct saved read_saved(const struct rig *rig, u32 number)
{
	char *path __free = xasprintf("%s-%u.fps", rig->path, number);
	struct source *source = source_open_file(path, &(struct file_options){});
	struct saved saved = { .sink.put = count_saved };
	struct stat file;
	int more;

	assert_non_null(source);
	while ((more = source->read(source, &saved.sink)))
		assert_int_equal(more, 1);
	source_destroy(source);
	assert_int_equal(stat(path, &file), 0);
	saved.bytes = file.st_size;
	return saved;
}

static void history_keeps_to_its_limit_of_memory(void **state)
{
	struct rig rig __cleanup(rig_deinit);

	rig_init(&rig, 3600, 100000);
	assert_int_equal(mkdir(rig.folder, 0700), 0);
	fly(&rig, 100);
	assert_int_equal(rig.flight->saver.files, 0);
	stall(&rig);
	assert_in_range(read_saved(&rig, 1).bytes, 80000, 101000);
}

static void what_could_not_be_saved_is_saved_at_the_next_trigger(void **state)
{
	struct rig rig __cleanup(rig_deinit);
	u64 stall_ns[3];

	rig_init(&rig, 2, FLIGHT_MAX_BYTES);
	for (u32 i = 0; i < 3; i++) {
		if (i == 2)
			assert_int_equal(mkdir(rig.folder, 0700), 0);
		fly(&rig, 10);
		assert_int_equal(rig.flight->saver.files, 0);
		stall_ns[i] = stall(&rig);
	}
	for (u32 i = 0; i < 3; i++) {
		struct saved saved = read_saved(&rig, i + 1);

		assert_int_equal(saved.marks, 1);
		assert_int_equal(saved.mark_ns, stall_ns[i]);
		assert_in_range(saved.samples, 2 * HZ - 2, 3 * HZ + 1);
	}
}

static void the_end_tries_once_more_and_says_what_is_left(void **state)
{
	struct rig rig __cleanup(rig_deinit);

	rig_init(&rig, 2, FLIGHT_MAX_BYTES);
	fly(&rig, 3);
	stall(&rig);
	assert_int_equal(flight_finish(rig.flight), -1);
	assert_non_null(strstr(error_message(), "1 of the histories could not be saved"));
	assert_int_equal(mkdir(rig.folder, 0700), 0);
	assert_int_equal(flight_finish(rig.flight), 0);
	assert_int_equal(read_saved(&rig, 1).marks, 1);
}

static void files_that_wait_keep_to_the_limit_and_what_is_lost_is_counted(void **state)
{
	const size_t max_bytes = 200000;
	struct rig rig __cleanup(rig_deinit);
	u64 marks = 0;

	rig_init(&rig, 2, max_bytes);
	for (int i = 0; i < 40; i++) {
		fly(&rig, 3);
		stall(&rig);
		assert_true(rig.flight->saver.waiting_bytes <= max_bytes);
	}
	assert_int_equal(mkdir(rig.folder, 0700), 0);
	assert_int_equal(flight_finish(rig.flight), 0);
	for (u32 i = 1; i <= rig.flight->saver.files; i++)
		marks += read_saved(&rig, i).marks;
	assert_in_range(marks, 10, 39);
	assert_int_equal(marks + rig.flight->lost_triggers, 40);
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
		cmocka_unit_test(what_could_not_be_saved_is_saved_at_the_next_trigger),
		cmocka_unit_test(the_end_tries_once_more_and_says_what_is_left),
		cmocka_unit_test(files_that_wait_keep_to_the_limit_and_what_is_lost_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
