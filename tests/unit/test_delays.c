// SPDX-License-Identifier: GPL-2.0-or-later
/* From made-up steps to delays: what no guest can be made to do at will, and the limits on memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "profile/late.h"
#include "profile/locks.h"
#include "source/live/delays/history.h"
#include "source/live/delays/tracker.h"
#include "stage/trigger.h"

size_t __sanitizer_get_current_allocated_bytes(void);

#define VICTIM 7
#define RIVAL 8

static struct names no_names;
static struct stacks stacks = { .names = &no_names };
static struct threads threads;
static struct tracker *tracker;
static struct late late;
static u64 now_ns;
static s8 peer_priority;
static struct sink *sink;
static u32 nr_split;

static int set_up(void **state)
{
	static const struct origin origin;

	now_ns = NSEC_PER_SEC;
	peer_priority = -21;
	sink = &late.sink;
	nr_split = 0;
	threads = (struct threads){};
	threads_init(&threads, 2);
	tracker = tracker_create(&stacks, &threads, 2);
	late_init(&late, 1, 0);
	coverage_begin_source(&late.coverage, &origin);
	return 0;
}

static int tear_down(void **state)
{
	late_deinit(&late);
	tracker_destroy(tracker);
	threads_deinit(&threads);
	return 0;
}

/* A microsecond after the last. The task that makes it is an ordinary one. */
static void step(u32 cpu, enum fpsample_step_kind kind, u32 tid, u32 peer, u16 flags)
{
	const struct {
		struct fpsample_step step;
		struct fpsample_step_peer peer;
	} record = {
		{ .record = { .ring = cpu, .time_ns = now_ns += NSEC_PER_USEC },
		  .task = { tid, tid, "task" },
		  .host_tid = tid,
		  .flags = flags,
		  .kind = kind,
		  .priority = -21 },
		{ { peer, peer, "task" }, peer, cpu, peer_priority, peer_priority },
	};

	assert_int_equal(tracker_step(tracker, &record.step, sink), 0);
}

static void wake(u32 tid)
{
	step(0, FPSAMPLE_STEP_WAKING, RIVAL, tid, 0);
	step(0, FPSAMPLE_STEP_WOKEN, RIVAL, tid, 0);
}

/* It runs, and then leaves for the reason in @flags. */
static void run(u32 tid, u16 flags)
{
	step(0, FPSAMPLE_STEP_SWITCH, RIVAL, tid, 0);
	step(0, FPSAMPLE_STEP_SWITCH, tid, RIVAL, flags);
}

static const struct late_thread *victim(void)
{
	struct late_threads ranked = late_rank(&late);
	const struct late_thread *found = NULL;

	vector_for_each(thread, &ranked.list)
		if ((*thread)->tid == VICTIM)
			found = *thread;
	free(ranked.list.items);
	assert_non_null(found);
	return found;
}

static void a_loss_on_another_cpu_voids_delays_until_that_cpus_next_step(void **state)
{
	const struct fpsample_loss loss = { .record = { .ring = 1, .time_ns = now_ns },
					    .steps = 1 };

	wake(VICTIM);
	tracker_lose_steps(tracker, &loss, &late.sink);
	run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	wake(VICTIM);
	step(1, FPSAMPLE_STEP_IDLE_EXIT, 0, 0, 0);
	run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	assert_int_equal(victim()->voided, 2);
	assert_int_equal(victim()->lengths.count, 0);

	wake(VICTIM);
	run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	assert_int_equal(victim()->voided, 2);
	assert_int_equal(late_max_ns(victim()), 2 * NSEC_PER_USEC);
}

static void a_waking_that_comes_before_the_sleep_counts_from_the_sleep(void **state)
{
	step(0, FPSAMPLE_STEP_SWITCH, 0, VICTIM, 0);
	step(1, FPSAMPLE_STEP_WAKING, 9, VICTIM, 0);
	step(0, FPSAMPLE_STEP_SWITCH, VICTIM, RIVAL, FPSAMPLE_STEP_ASLEEP);
	step(0, FPSAMPLE_STEP_WOKEN, RIVAL, VICTIM, 0);
	run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	assert_int_equal(late_max_ns(victim()), 2 * NSEC_PER_USEC);
	assert_int_equal(victim()->worst.items->delay.waker->task.tid, 9);
}

static void what_the_history_has_lost_is_unexplained(void **state)
{
	const struct delay_part *parts;

	wake(VICTIM);
	for (u32 i = 0; i < 3 * HISTORY_MOMENTS; i++)
		step(0, FPSAMPLE_STEP_SOFTIRQ_DONE, RIVAL, 0, 0);
	run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	parts = victim()->worst.items->delay.parts;
	assert_string_equal(actor_function(parts[0].chain)->name, MARKER_FORGOTTEN);
	assert_int_equal(parts[0].cause, CAUSE_UNEXPLAINED);
	assert_int_equal(parts[1].cause, CAUSE_OTHER_TASK);
	assert_int_equal(parts[1].ns, (HISTORY_MOMENTS - 2) * NSEC_PER_USEC);
}

/* Each is shorter than the last, and all too short to be notable for their length. */
static void make_falling_delays(u32 count)
{
	while (count--) {
		wake(VICTIM);
		now_ns += count * NSEC_PER_USEC;
		run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	}
}

static bool is_split(const struct worst *worst)
{
	return worst->delay.waker && !actor_function(worst->delay.parts->chain);
}

static void as_many_delays_are_split_as_a_view_keeps(void **state)
{
	late.nr_worst = 20;
	make_falling_delays(30);
	assert_int_equal(victim()->worst.count, 20);
	vector_for_each(worst, &victim()->worst)
		assert_true(is_split(worst));
}

static int count_split(struct sink *self, struct event *event)
{
	sink_put(&late.sink, event);
	nr_split += event->task->tid == VICTIM && event->delay->nr_parts;
	return 0;
}

static void no_delay_is_split_that_nobody_keeps(void **state)
{
	sink = &(struct sink){ count_split };
	make_falling_delays(30);
	assert_int_equal(victim()->lengths.count, 30);
	assert_int_equal(nr_split, 1);
}

static int ask_as_a_recording(struct sink *self, struct event *event)
{
	delay_ask(event, DETAIL_USUAL);
	return sink_put(&late.sink, event);
}

static void a_recording_splits_the_first_delays_as_a_real_time_thread(void **state)
{
	sink = &(struct sink){ ask_as_a_recording };
	make_falling_delays(30);
	peer_priority = 50;
	make_falling_delays(1);
	assert_int_equal(victim()->as_ordinary, 30);
	assert_true(is_split(victim()->worst.items));
}

static void percentiles_are_by_nearest_rank(void **state)
{
	/* 2 to 1,001 us, in no order. */
	for (u32 i = 0; i < 1000; i++) {
		wake(VICTIM);
		now_ns += i * 7 % 1000 * NSEC_PER_USEC;
		run(VICTIM, FPSAMPLE_STEP_ASLEEP);
	}
	assert_in_range(histogram_per_mille(&victim()->lengths, 500), 501000, 501000 * 65 / 64);
	assert_in_range(histogram_per_mille(&victim()->lengths, 990), 991000, 991000 * 65 / 64);
	assert_int_equal(late_max_ns(victim()), 1001000);
}

/* At the time of the last step. */
static void lock_step(enum fpsample_step_kind kind, u32 tid, u32 holder)
{
	const struct {
		struct fpsample_step step;
		struct fpsample_step_lock lock;
	} record = {
		{ .record.time_ns = now_ns,
		  .task = { tid, tid, "task" },
		  .host_tid = tid,
		  .kind = kind },
		{ { { holder, holder, "task" }, holder, 1, -21, -21 }, 8, FPSAMPLE_LOCK_MUTEX, 0 },
	};

	assert_int_equal(tracker_step(tracker, &record.step, sink), 0);
}

static void a_lock_that_changes_hands_has_a_part_for_each_holder(void **state)
{
	const u32 first = 20, second = 21;
	const struct delay *delay;

	lock_step(FPSAMPLE_STEP_LOCK_WAIT, second, first);
	lock_step(FPSAMPLE_STEP_LOCK_WAIT, VICTIM, first);
	now_ns += 300;
	lock_step(FPSAMPLE_STEP_LOCK_DONE, second, 0);
	now_ns += 500;
	lock_step(FPSAMPLE_STEP_LOCK_DONE, VICTIM, 0);

	delay = &victim()->worst.items->delay;
	assert_int_equal(delay->nr_parts, 2);
	assert_int_equal(delay->parts[0].chain->task.tid, second);
	assert_int_equal(delay->parts[0].ns, 500);
	assert_int_equal(delay->parts[1].chain->task.tid, first);
	assert_int_equal(delay->parts[1].ns, 300);
}

static void put_in_cgroup(u32 tid, const char *path)
{
	struct {
		struct fpsample_description head;
		char path[16];
	} record = { .head = { .task = { tid, tid, "task" },
			       .process = { .host_pid = tid, .pid = tid },
			       .host_tid = tid,
			       .cgroup_offset = sizeof(record.head),
			       .cgroup_size = strlen(path) } };

	strcpy(record.path, path);
	threads_describe(&threads, &record.head);
}

/* The victim is already waiting when the rival is throttled, and the CPU then idles for 1 ms. */
static enum cause cause_beside_throttled(const char *victims_cgroup)
{
	put_in_cgroup(RIVAL, "/web");
	put_in_cgroup(VICTIM, victims_cgroup);
	run(VICTIM, 0);
	step(0, FPSAMPLE_STEP_SWITCH, RIVAL, 0, FPSAMPLE_STEP_THROTTLED);
	now_ns += NSEC_PER_MSEC;
	step(0, FPSAMPLE_STEP_SWITCH, 0, VICTIM, 0);
	step(0, FPSAMPLE_STEP_SWITCH, VICTIM, 0, FPSAMPLE_STEP_ASLEEP);
	return victim()->worst.items->delay.parts->cause;
}

static void a_quota_throttles_those_of_the_cgroup_that_were_waiting(void **state)
{
	assert_int_equal(cause_beside_throttled("/web"), CAUSE_THROTTLED);
}

static void a_quota_is_not_blamed_for_another_cgroups_delay(void **state)
{
	assert_int_equal(cause_beside_throttled("/db"), CAUSE_UNEXPLAINED);
}

static int count_recorded_splits(struct sink *self, struct event *event)
{
	if (event->type != EVENT_DELAY)
		return 0;
	delay_ask(event, DETAIL_USUAL);
	nr_split += event->task->tid == VICTIM && event->delay->waker;
	return 0;
}

static void every_delay_that_is_a_trigger_is_split(void **state)
{
	static const struct origin origin = { .hz = 997 };
	const struct trigger_options options = { .late_ns = 1, .thread = "7" };
	struct stage *trigger = trigger_create(&options, &origin);

	trigger->next = &(struct sink){ count_recorded_splits };
	sink = &trigger->sink;
	make_falling_delays(30);
	assert_int_equal(nr_split, 30);
	trigger->destroy(trigger);
}

static void threads_that_come_and_go_take_no_more_memory(void **state)
{
	size_t most[2] = {};

	for (u32 tid = 100; tid < 100 + 8 * LATE_MAX_THREADS; tid++) {
		size_t *bytes = &most[tid >= 100 + 3 * LATE_MAX_THREADS];

		wake(tid);
		run(tid, FPSAMPLE_STEP_DEAD);
		*bytes = max(*bytes, __sanitizer_get_current_allocated_bytes());
	}
	assert_in_range(most[1], 1, most[0] + (64 << 10));
	assert_true(late.dropped_threads >= 7 * LATE_MAX_THREADS);
}

static void locks_past_the_limit_are_counted_together(void **state)
{
	static const struct origin origin;
	static const struct stack stack;
	struct locks locks __cleanup(locks_deinit) = {};

	locks_init(&locks);
	coverage_begin_source(&locks.coverage, &origin);
	for (u32 i = 0; i < 2 * LOCKS_MAX_STACKS; i++) {
		char *name __free = xasprintf("%u", i);
		const struct task task = task_new(1, 1, name);
		const struct delay delay = { .start = START_LOCK,
					     .lock_type = LOCK_MUTEX,
					     .lock_name = name };
		struct event event = { .type = EVENT_DELAY,
				       .task = &task,
				       .sample = { .stack = &stack, .weight = 1 },
				       .delay = &delay };

		sink_put(&locks.sink, &event);
	}
	locks_sort(&locks);
	assert_int_equal(locks.list.count, LOCKS_MAX + 1);
	assert_int_equal(locks.parties.count, LOCKS_MAX_STACKS);
	assert_string_equal(locks.list.items[0]->name, MARKER_OTHERS);
	assert_int_equal(locks.list.items[0]->totals.count, 2 * LOCKS_MAX_STACKS - LOCKS_MAX);
}

static void put_delay(struct task task, u64 length_ns, u8 flags)
{
	const struct stack stack = {};
	const struct delay delay = { .flags = flags };
	struct event event = { EVENT_DELAY, .task = &task, .sample = { &stack, length_ns },
			       .delay = &delay };

	assert_int_equal(sink_put(&late.sink, &event), 0);
}

static void our_own_threads_come_last_however_late_they_are(void **state)
{
	struct late_threads ranked;

	put_delay(task_new(1, 1, "fpstat"), 3000, 0);
	put_delay(task_new(2, 2, "kworker/0:1"), 2000, DELAY_OF_KERNEL);
	put_delay(task_new(3, 3, "sh"), 1000, 0);
	ranked = late_rank(&late);
	assert_string_equal(ranked.list.items[0]->name, "sh");
	assert_string_equal(ranked.list.items[1]->name, "kworker/0:1");
	assert_string_equal(ranked.list.items[2]->name, "fpstat");
	free(ranked.list.items);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_loss_on_another_cpu_voids_delays_until_that_cpus_next_step),
		TEST(a_waking_that_comes_before_the_sleep_counts_from_the_sleep),
		TEST(what_the_history_has_lost_is_unexplained),
		TEST(as_many_delays_are_split_as_a_view_keeps),
		TEST(no_delay_is_split_that_nobody_keeps),
		TEST(a_recording_splits_the_first_delays_as_a_real_time_thread),
		TEST(percentiles_are_by_nearest_rank),
		TEST(a_lock_that_changes_hands_has_a_part_for_each_holder),
		TEST(a_quota_throttles_those_of_the_cgroup_that_were_waiting),
		TEST(a_quota_is_not_blamed_for_another_cgroups_delay),
		TEST(every_delay_that_is_a_trigger_is_split),
		TEST(threads_that_come_and_go_take_no_more_memory),
		TEST(locks_past_the_limit_are_counted_together),
		TEST(our_own_threads_come_last_however_late_they_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
