// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A model of the driver makes random traffic whose truth is known. The tracker gets all of it, or
 * what is left after cuts and losses.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/histogram.h"
#include "binder/tracker.h"

#define SEEDS 1000
#define STEPS 600
#define THREADS 6
#define MAX_EVENTS (6 * STEPS)

static const struct task tasks[THREADS] = {
	{ 1, 1, 1, "a", {} }, { 2, 2, 2, "b", {} }, { 3, 3, 3, "c", {} },
	{ 4, 4, 4, "d", {} }, { 5, 5, 5, "e", {} }, { 6, 6, 6, "f", {} },
};

/* An event's time is its index, and a call's id is its index. */
struct truth {
	int client, server, origin;
	struct truth *parent;
	u64 asked_ns, sent_ns, ended_ns;
	u32 reply_id;
	bool one_way, received, callback, reported;
	enum binder_outcome outcome; /* OUTCOME_UNFINISHED until its client knows */
	enum binder_outcome fate;    /* what its client is going to be told */
};

static struct {
	unsigned short random[3];
	struct event events[MAX_EVENTS];
	size_t nr_events;
	struct truth calls[STEPS];
	u32 nr_threads, nr_calls, nr_replies;
	struct truth *stacks[THREADS][STEPS];
	size_t depths[THREADS];
} model;

static u32 pick(u32 count)
{
	return nrand48(model.random) % count;
}

static u64 emit(int thread, struct binder_event binder)
{
	model.events[model.nr_events] = (struct event){ .type = EVENT_BINDER,
							.time_ns = model.nr_events,
							.task = &tasks[thread],
							.binder = binder };
	return model.nr_events++;
}

#define EMIT(thread, what, ...) emit(thread, (struct binder_event){ what, { __VA_ARGS__ } })

static struct truth *top_of(int thread)
{
	return model.depths[thread] ? model.stacks[thread][model.depths[thread] - 1] : NULL;
}

static void push(int thread, struct truth *call)
{
	model.stacks[thread][model.depths[thread]++] = call;
}

static bool waits_in_chain(const struct truth *call, int thread)
{
	for (; call && !call->one_way; call = call->parent)
		if (call->client == thread)
			return true;
	return false;
}

static void make_call(int thread)
{
	struct truth *call = &model.calls[model.nr_calls], *parent = top_of(thread);
	int server = (thread + 1 + pick(model.nr_threads - 1)) % model.nr_threads;

	*call = (struct truth){ .client = thread,
				.server = server,
				.origin = parent ? parent->origin : thread,
				.parent = parent,
				.one_way = !pick(4),
				.outcome = OUTCOME_UNFINISHED };
	call->callback = !call->one_way && waits_in_chain(parent, server);
	call->asked_ns = EMIT(thread, BINDER_COMMAND, 0x40406300);
	call->sent_ns = EMIT(thread, BINDER_SEND, model.nr_calls++, 1, tasks[server].pid,
			     call->callback ? tasks[server].tid : 0, 0, call->one_way);
	/* Calling a thread that waits for someone else could end in a deadlock. */
	if (!pick(10) || (!call->one_way && !call->callback && top_of(server))) {
		call->outcome = OUTCOME_FROZEN;
		call->ended_ns = EMIT(thread, BINDER_RETURN, 0x7212);
	} else if (call->one_way) {
		EMIT(thread, BINDER_RETURN, 0x7206);
	} else {
		push(thread, call);
	}
}

static bool receive_call(int thread)
{
	for (u32 id = 0; id < model.nr_calls; id++) {
		struct truth *call = &model.calls[id];

		if (call->server != thread || call->received ||
		    call->outcome != OUTCOME_UNFINISHED || call->callback != !!top_of(thread))
			continue;
		call->received = true;
		EMIT(thread, BINDER_RECEIVE, id);
		EMIT(thread, BINDER_RETURN, 0x80407202);
		push(thread, call);
		return true;
	}
	return false;
}

static void finish_serving(int thread, struct truth *call)
{
	u64 freed_ns = EMIT(thread, BINDER_COMMAND, 0x40086303);

	model.depths[thread]--;
	if (call->one_way) {
		call->outcome = OUTCOME_DELIVERED;
		call->ended_ns = freed_ns;
		return;
	}
	call->reply_id = STEPS + model.nr_replies++;
	call->fate = pick(10) ? OUTCOME_REPLIED : OUTCOME_FAILED;
	EMIT(thread, BINDER_COMMAND, 0x40406301);
	EMIT(thread, BINDER_SEND, call->reply_id, 0, tasks[call->client].pid,
	     tasks[call->client].tid, 1);
	EMIT(thread, BINDER_RETURN, 0x7206);
}

static void finish_waiting(int thread, struct truth *call)
{
	model.depths[thread]--;
	call->outcome = call->fate;
	EMIT(thread, BINDER_RETURN, 0x7206);
	if (call->fate == OUTCOME_FAILED) {
		call->ended_ns = EMIT(thread, BINDER_RETURN, 0x7211);
		return;
	}
	call->ended_ns = EMIT(thread, BINDER_RECEIVE, call->reply_id);
	EMIT(thread, BINDER_RETURN, 0x80407203);
	EMIT(thread, BINDER_COMMAND, 0x40086303);
}

static void step(int thread)
{
	struct truth *top = top_of(thread);

	if (!top) {
		if (!receive_call(thread))
			make_call(thread);
	} else if (top->client == thread) {
		if (top->fate)
			finish_waiting(thread, top);
		else
			receive_call(thread);
	} else if (pick(5) < 2) {
		make_call(thread);
	} else {
		finish_serving(thread, top);
	}
}

static void make_traffic(int seed)
{
	memset(&model, 0, sizeof(model));
	model.random[1] = seed;
	/* Among few threads, a lost call is often followed by one just like it. */
	model.nr_threads = 2 + seed % (THREADS - 1);
	for (int i = 0; i < STEPS; i++)
		step(pick(model.nr_threads));
}

static struct {
	u64 intact_from_ns, intact_to_ns; /* calls within these times must be exact */
	bool pairs_are_exact, origins_are_exact;
	int open_slices[THREADS];
	u64 exact;
} check;

static bool is_intact(const struct truth *truth)
{
	return truth->outcome != OUTCOME_UNFINISHED && truth->asked_ns >= check.intact_from_ns &&
	       truth->ended_ns < check.intact_to_ns;
}

static void check_call(struct binder_observer *observer, const struct binder_call *call,
		       const struct binder_nested *nested, bool inner)
{
	struct truth *truth = &model.calls[call->id];

	if (call->progress == PROGRESS_REFUSED) {
		assert_false(check.pairs_are_exact && !check.intact_from_ns);
		return;
	}
	assert_false(truth->reported);
	truth->reported = true;
	if (check.origins_are_exact)
		assert_string_equal(call->origin, tasks[truth->origin].name);
	if (is_intact(truth) || (check.pairs_are_exact && call->outcome == OUTCOME_REPLIED)) {
		assert_int_equal(call->outcome, truth->outcome);
		assert_int_equal(call->latency_ns, truth->ended_ns - truth->sent_ns);
		check.exact++;
	}
}

static void check_slice(struct binder_observer *observer, struct event *event)
{
	int *open = &check.open_slices[event->task->tid - 1];

	*open += (event->slice.edge == SLICE_BEGIN) - (event->slice.edge == SLICE_END);
	assert_true(*open >= 0);
}

/* Drops @percent of the events from @from to @to, and all from @end on. */
static void replay(size_t from, size_t to, u32 percent, bool announced, size_t end)
{
	struct binder_observer observer = { check_call, check_slice };
	struct binder_tracker *tracker __scoped(binder_tracker_destroy) =
		binder_tracker_create(&observer);

	check.intact_from_ns = to;
	check.intact_to_ns = end;
	check.pairs_are_exact = announced || !from;
	check.origins_are_exact = !to;
	for (size_t i = 0; i < end; i++) {
		struct event event = model.events[i];
		bool dropped = i >= from && i < to && pick(100) < percent;

		if (dropped)
			event.binder = (struct binder_event){ .kind = BINDER_LOST };
		if (!dropped || announced)
			binder_tracker_put(tracker, &event);
	}
	binder_tracker_finish(tracker);

	assert_int_equal(binder_tracker_in_flight(tracker), 0);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(check.open_slices[i], 0);
	for (u32 id = 0; id < model.nr_calls; id++)
		assert_true(model.calls[id].reported || !is_intact(&model.calls[id]));
}

/* The model must give the checks something to check. */
static int checked_enough(void **state)
{
	u64 exact = check.exact;

	check.exact = 0;
	return exact > 10 * SEEDS ? 0 : -1;
}

static void whole_traffic_is_tracked_exactly(void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		make_traffic(seed);
		replay(0, 0, 0, false, model.nr_events);
	}
}

static void a_capture_may_start_and_end_anywhere(void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		size_t half;

		make_traffic(seed);
		half = model.nr_events / 2;
		replay(0, pick(half), 100, false, half + pick(half));
	}
}

static void lose_some(bool announced)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		size_t from;

		make_traffic(seed);
		from = 1 + pick(model.nr_events / 3);
		replay(from, from + pick(model.nr_events / 3), pick(2) ? 100 : pick(100), announced,
		       model.nr_events);
	}
}

static void announced_losses_never_make_a_wrong_pair(void **state)
{
	lose_some(true);
}

static void calls_after_silent_losses_are_exact_again(void **state)
{
	lose_some(false);
}

static int by_value(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static void percentiles_are_at_most_a_64th_too_high(void **state)
{
	static u64 values[5000];
	struct histogram histogram = {};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		values[i] = (u64)pick(1 << 30) << 10 >> pick(40);
		histogram_add(&histogram, values[i]);
	}
	qsort(values, ARRAY_SIZE(values), sizeof(*values), by_value);
	for (u32 percentile = 1; percentile <= 100; percentile++) {
		u64 exact = values[percentile * ARRAY_SIZE(values) / 100 - 1];

		assert_in_range(histogram_percentile(&histogram, percentile), exact,
				exact + (percentile < 100 ? exact / 64 : 0));
	}
	histogram_clear(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(whole_traffic_is_tracked_exactly, checked_enough),
		cmocka_unit_test_teardown(a_capture_may_start_and_end_anywhere, checked_enough),
		cmocka_unit_test_teardown(announced_losses_never_make_a_wrong_pair, checked_enough),
		cmocka_unit_test_teardown(calls_after_silent_losses_are_exact_again,
					  checked_enough),
		cmocka_unit_test(percentiles_are_at_most_a_64th_too_high),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
