// SPDX-License-Identifier: GPL-2.0-or-later
/* Each transition of the Binder tracker. Every test must leave it with nothing in flight. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "binder/stage.h"
#include "binder/tracker.h"

#define BC_TRANSACTION 0x40406300
#define BC_REPLY 0x40406301
#define BC_FREE_BUFFER 0x40086303
#define BC_TRANSACTION_SG 0x40486311
#define BC_REPLY_SG 0x40486312
#define BR_TRANSACTION 0x80407202
#define BR_REPLY 0x80407203
#define BR_DEAD_REPLY 0x7205
#define BR_COMPLETE 0x7206
#define BR_FAILED_REPLY 0x7211
#define BR_FROZEN_REPLY 0x7212
#define BR_SPAM_SUSPECT 0x7213
#define BR_PENDING_FROZEN 0x7214

enum {
	APP = 1,
	SERVER,
	BACKEND,
	APP_WORKER,
	SERVER_WORKER
};

static const struct task tasks[] = {
	[APP] = { 1, APP, APP, "app" },
	[SERVER] = { 2, SERVER, SERVER, "server" },
	[BACKEND] = { 3, BACKEND, BACKEND, "backend" },
	[APP_WORKER] = { 4, APP, APP_WORKER, "worker" },
	[SERVER_WORKER] = { 5, SERVER, SERVER_WORKER, "binder:2_1" },
};

/* Each event comes one nanosecond after the last. */
static struct {
	struct binder_tracker *tracker;
	const struct binder_totals *totals;
	u64 now_ns;
	struct binder_call calls[32];
	size_t nr_calls;
	struct binder_nested nested; /* of the last call that had any */
	char slices[1024];
	u64 flows[32];
	size_t nr_flows;
} seen;

static void note_call(struct binder_observer *observer, const struct binder_call *call,
		      const struct binder_nested *nested, bool inner)
{
	seen.calls[seen.nr_calls++ % ARRAY_SIZE(seen.calls)] = *call;
	if (nested)
		seen.nested = *nested;
}

static void note_slice(struct binder_observer *observer, struct event *event)
{
	size_t used = strlen(seen.slices);

	snprintf(seen.slices + used, sizeof(seen.slices) - used, "%s%c%s ", event->task->name,
		 "<>!"[event->slice.edge], event -> slice.name + strlen("binder "));
	if (event->slice.flow)
		seen.flows[seen.nr_flows++ % ARRAY_SIZE(seen.flows)] = event->slice.flow;
}

static int start(void **state)
{
	static struct binder_observer observer = { note_call, note_slice };

	memset(&seen, 0, sizeof(seen));
	seen.tracker = binder_tracker_create(&observer);
	seen.totals = binder_tracker_totals(seen.tracker);
	return 0;
}

static int leave_nothing(void **state)
{
	size_t left = binder_tracker_in_flight(seen.tracker);

	binder_tracker_destroy(seen.tracker);
	return left ? -1 : 0;
}

static struct event event_of(int tid, struct binder_event binder)
{
	return (struct event){ .type = EVENT_BINDER,
			       .time_ns = ++seen.now_ns,
			       .task = &tasks[tid],
			       .binder = binder };
}

static void put(int tid, struct binder_event binder)
{
	struct event event = event_of(tid, binder);

	binder_tracker_put(seen.tracker, &event);
}

#define EVENT(tid, what, ...) put(tid, (struct binder_event){ what, { __VA_ARGS__ } })
#define CALL(tid, id, to) EVENT(tid, BINDER_SEND, id, 7, to, 0, 0, 0x10, 9)
#define CALL_BACK(tid, id, to) EVENT(tid, BINDER_SEND, id, 8, to, to, 0, 0, 9)
#define ONE_WAY(tid, id, to) EVENT(tid, BINDER_SEND, id, 7, to, 0, 0, 0x11, 9)
#define REPLY(tid, id, to) EVENT(tid, BINDER_SEND, id, 0, tasks[to].pid, to, 1)
#define RECEIVE(tid, id) EVENT(tid, BINDER_RECEIVE, id)
#define BC(tid, number) EVENT(tid, BINDER_COMMAND, number)
#define BR(tid, number) EVENT(tid, BINDER_RETURN, number)
#define EXIT(tid) EVENT(tid, BINDER_EXIT, 0)

#define assert_call(index, wanted_outcome, wanted_progress)                    \
	do {                                                                   \
		assert_true(seen.nr_calls > (index));                          \
		assert_int_equal(seen.calls[index].outcome, wanted_outcome);   \
		assert_int_equal(seen.calls[index].progress, wanted_progress); \
	} while (0)
#define assert_serves(tid, name) \
	assert_string_equal(binder_tracker_client(seen.tracker, tid) ?: "nobody", name)

/* These two bring the commands and returns with them. */
static void begin_call(int client, u32 id, int server)
{
	BC(client, BC_TRANSACTION);
	CALL(client, id, tasks[server].pid);
	RECEIVE(server, id);
	BR(server, BR_TRANSACTION);
}

static void end_call(int client, u32 id, int server)
{
	BC(server, BC_REPLY);
	REPLY(server, id, client);
	BR(server, BR_COMPLETE);
	BR(client, BR_COMPLETE);
	RECEIVE(client, id);
	BR(client, BR_REPLY);
}

static void a_call_is_split_into_queueing_and_service(void **state)
{
	CALL(APP, 10, SERVER);
	EVENT(APP, BINDER_BUFFER, 10, 100, 20, 3);
	RECEIVE(SERVER, 10);
	seen.now_ns += 40;
	REPLY(SERVER, 11, APP);
	EVENT(SERVER, BINDER_BUFFER, 11, 8);
	RECEIVE(APP, 11);

	assert_call(0, OUTCOME_REPLIED, PROGRESS_SERVED);
	assert_int_equal(seen.calls[0].queue_ns, 2);
	assert_int_equal(seen.calls[0].service_ns, 41);
	assert_int_equal(seen.calls[0].latency_ns, 45);
	assert_int_equal(seen.calls[0].request_bytes, 123);
	assert_int_equal(seen.calls[0].reply_bytes, 8);
	assert_string_equal(seen.slices,
			    "app<transaction server<reply server>reply app>transaction ");
	assert_int_equal(seen.nr_flows, 2);
	assert_int_equal(seen.flows[0], seen.flows[1]);
}

static void a_server_works_for_its_client_from_receipt_to_reply(void **state)
{
	assert_serves(SERVER, "nobody");
	begin_call(APP, 10, SERVER);
	assert_serves(SERVER, "app");
	assert_serves(APP, "nobody");
	end_call(APP, 11, SERVER);
	assert_serves(SERVER, "nobody");
	assert_call(0, OUTCOME_REPLIED, PROGRESS_SERVED);
}

static void threads_go_by_the_name_of_their_process(void **state)
{
	EVENT(APP, BINDER_PROCESS, 0);
	EVENT(SERVER, BINDER_PROCESS, 0);
	begin_call(APP_WORKER, 10, SERVER_WORKER);
	end_call(APP_WORKER, 11, SERVER_WORKER);
	assert_string_equal(seen.calls[0].client.name, "app");
	assert_string_equal(seen.calls[0].server.name, "server");
	assert_int_equal(seen.calls[0].server.tid, SERVER_WORKER);
}

static void a_chain_is_charged_to_the_client_that_began_it(void **state)
{
	begin_call(APP, 10, SERVER);
	begin_call(SERVER, 11, BACKEND);
	assert_serves(BACKEND, "app");
	assert_serves(SERVER, "app");
	end_call(SERVER, 12, BACKEND);
	end_call(APP, 13, SERVER);
	assert_string_equal(seen.calls[0].client.name, "server");
	assert_int_equal(seen.totals->max_depth, 2);
	assert_int_equal(seen.nested.slowest[0].id, 11);
}

static void a_callback_nests_in_the_waiting_client(void **state)
{
	CALL(APP, 10, SERVER);
	RECEIVE(SERVER, 10);
	CALL_BACK(SERVER, 11, APP);
	RECEIVE(APP, 11);
	REPLY(APP, 12, SERVER);
	RECEIVE(SERVER, 12);
	REPLY(SERVER, 13, APP);
	RECEIVE(APP, 13);
	assert_int_equal(seen.calls[0].latency_ns, 3);
	assert_int_equal(seen.calls[1].latency_ns, 7);
	assert_string_equal(seen.slices,
			    "app<transaction server<reply server<transaction app<reply "
			    "app>reply server>transaction server>reply app>transaction ");
}

static void only_the_slowest_inner_calls_are_kept(void **state)
{
	begin_call(APP, 10, SERVER);
	for (u32 i = 0; i < 20; i++) {
		begin_call(SERVER, 100 + i, BACKEND);
		seen.now_ns += i * 7 % 20;
		end_call(SERVER, 200 + i, BACKEND);
	}
	end_call(APP, 11, SERVER);
	assert_int_equal(seen.nested.total, 20);
	assert_int_equal(seen.nested.count, BINDER_MAX_NESTED);
	for (u32 i = 0; i < BINDER_MAX_NESTED; i++)
		assert_int_equal(seen.nested.slowest[i].latency_ns, 7 + 19 - i);
}

static void a_one_way_call_is_two_joined_instants(void **state)
{
	ONE_WAY(APP, 10, SERVER);
	RECEIVE(SERVER, 10);
	assert_call(0, OUTCOME_DELIVERED, PROGRESS_RECEIVED);
	assert_string_equal(seen.slices, "app!transaction async server!async rcv ");
	assert_int_equal(seen.flows[0], seen.flows[1]);
}

static void a_one_way_call_is_served_until_its_own_buffer_is_freed(void **state)
{
	BC(APP, BC_TRANSACTION);
	ONE_WAY(APP, 10, SERVER);
	BR(APP, BR_COMPLETE);
	RECEIVE(SERVER, 10);
	begin_call(SERVER, 11, BACKEND);
	assert_serves(BACKEND, "app");
	end_call(SERVER, 12, BACKEND);
	BC(SERVER, BC_FREE_BUFFER);
	assert_serves(SERVER, "app");
	BC(SERVER, BC_FREE_BUFFER);
	assert_serves(SERVER, "nobody");
	assert_call(1, OUTCOME_DELIVERED, PROGRESS_SERVED);
	assert_int_equal(seen.calls[1].service_ns, 12);
}

static void a_one_way_call_made_in_service_keeps_the_first_client(void **state)
{
	begin_call(APP, 10, SERVER);
	BC(SERVER, BC_TRANSACTION);
	ONE_WAY(SERVER, 11, BACKEND);
	BR(SERVER, BR_COMPLETE);
	end_call(APP, 12, SERVER);
	RECEIVE(BACKEND, 11);
	assert_serves(BACKEND, "app");
	BC(BACKEND, BC_FREE_BUFFER);
}

static void scatter_gather_commands_count_as_the_plain_ones(void **state)
{
	BC(APP, BC_TRANSACTION_SG);
	BR(APP, BR_FAILED_REPLY);
	begin_call(APP, 10, SERVER);
	BC(SERVER, BC_REPLY_SG);
	BR(SERVER, BR_COMPLETE);
	assert_call(0, OUTCOME_FAILED, PROGRESS_REFUSED);
	assert_call(1, OUTCOME_CALLER_DIED, PROGRESS_SERVED);
}

static void fail_at(enum binder_progress progress, u32 error)
{
	BC(APP, BC_TRANSACTION);
	if (progress >= PROGRESS_SENT)
		CALL(APP, 10, SERVER);
	if (progress >= PROGRESS_RECEIVED)
		RECEIVE(SERVER, 10);
	if (progress >= PROGRESS_SERVED) {
		BC(SERVER, BC_REPLY);
		REPLY(SERVER, 11, APP);
		BR(SERVER, BR_COMPLETE);
	}
	if (progress >= PROGRESS_RECEIVED)
		BR(APP, BR_COMPLETE);
	BR(APP, error);
}

static void each_error_at_each_stage_keeps_its_reason(void **state)
{
	static const u32 errors[] = { BR_FAILED_REPLY, BR_DEAD_REPLY, BR_FROZEN_REPLY };
	static const u8 outcomes[] = { OUTCOME_FAILED, OUTCOME_DEAD, OUTCOME_FROZEN };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		for (int progress = 0; progress < PROGRESS_COUNT; progress++) {
			fail_at(progress, errors[i]);
			assert_call(i * PROGRESS_COUNT + progress, outcomes[i], progress);
			assert_int_equal(binder_tracker_in_flight(seen.tracker), 0);
		}
	}
}

static void a_failed_id_is_forgotten(void **state)
{
	fail_at(PROGRESS_SENT, BR_FAILED_REPLY);
	RECEIVE(SERVER, 10);
	assert_int_equal(seen.totals->received_unknown, 1);
}

static void a_server_can_get_the_error_before_or_after_its_reply(void **state)
{
	for (size_t sent = 0; sent < 2; sent++) {
		begin_call(APP, 10, SERVER);
		BC(SERVER, BC_REPLY);
		if (sent)
			REPLY(SERVER, 11, APP);
		BR(SERVER, BR_FAILED_REPLY);
		BR(APP, BR_COMPLETE);
		BR(APP, BR_FAILED_REPLY);
		assert_call(sent, OUTCOME_FAILED, PROGRESS_SERVED);
	}
	assert_int_equal(seen.totals->unmatched, 0);
}

static void an_inner_failure_leaves_the_outer_call_alone(void **state)
{
	begin_call(APP, 10, SERVER);
	BC(SERVER, BC_TRANSACTION);
	CALL(SERVER, 11, BACKEND);
	BR(SERVER, BR_FROZEN_REPLY);
	end_call(APP, 12, SERVER);
	assert_call(0, OUTCOME_FROZEN, PROGRESS_SENT);
	assert_call(1, OUTCOME_REPLIED, PROGRESS_SERVED);
}

static void an_error_belongs_to_the_last_command_of_a_write(void **state)
{
	BC(APP, BC_TRANSACTION);
	ONE_WAY(APP, 10, SERVER);
	BC(APP, BC_TRANSACTION);
	ONE_WAY(APP, 11, SERVER);
	BR(APP, BR_COMPLETE);
	BR(APP, BR_FAILED_REPLY);
	RECEIVE(SERVER, 10);
	BC(SERVER, BC_FREE_BUFFER);
	assert_call(0, OUTCOME_FAILED, PROGRESS_SENT);
	assert_int_equal(seen.calls[0].id, 11);
	assert_call(1, OUTCOME_DELIVERED, PROGRESS_SERVED);
}

static void frozen_and_suspect_one_way_calls_are_still_delivered(void **state)
{
	for (size_t spam = 0; spam < 2; spam++) {
		BC(APP, BC_TRANSACTION);
		ONE_WAY(APP, 10, SERVER);
		BR(APP, spam ? BR_SPAM_SUSPECT : BR_PENDING_FROZEN);
		RECEIVE(SERVER, 10);
		BC(SERVER, BC_FREE_BUFFER);
		assert_call(spam, OUTCOME_DELIVERED, PROGRESS_SERVED);
		assert_int_equal(seen.calls[spam].spam, spam);
		assert_int_equal(seen.calls[spam].pending_frozen, !spam);
	}
}

static void a_reply_that_is_never_sent_shows_that_the_caller_died(void **state)
{
	begin_call(APP, 10, SERVER);
	BC(SERVER, BC_REPLY);
	BR(SERVER, BR_COMPLETE);
	assert_call(0, OUTCOME_CALLER_DIED, PROGRESS_SERVED);
	assert_string_equal(seen.slices,
			    "app<transaction server<reply server>reply app>transaction ");
}

static void a_dead_callers_request_is_still_served_in_its_name(void **state)
{
	BC(APP, BC_TRANSACTION);
	CALL(APP, 10, SERVER);
	EXIT(APP);
	RECEIVE(SERVER, 10);
	assert_serves(SERVER, "app");
	BC(SERVER, BC_REPLY);
	BR(SERVER, BR_COMPLETE);
	assert_call(0, OUTCOME_CALLER_DIED, PROGRESS_SERVED);
}

static void a_caller_can_die_with_its_reply_on_the_way(void **state)
{
	CALL(APP, 10, SERVER);
	RECEIVE(SERVER, 10);
	REPLY(SERVER, 11, APP);
	EXIT(APP);
	assert_call(0, OUTCOME_CALLER_DIED, PROGRESS_SERVED);
}

static void a_servers_exit_and_the_dead_reply_are_one_failure(void **state)
{
	begin_call(APP, 10, SERVER);
	EXIT(SERVER);
	BR(APP, BR_COMPLETE);
	BR(APP, BR_DEAD_REPLY);
	assert_call(0, OUTCOME_DEAD, PROGRESS_RECEIVED);
	assert_int_equal(seen.nr_calls, 1);
	assert_int_equal(seen.totals->unmatched, 0);
}

static void a_server_that_dies_unseen_leaves_its_own_call_without_a_caller(void **state)
{
	begin_call(APP, 10, SERVER);
	begin_call(SERVER, 11, BACKEND);
	BR(APP, BR_DEAD_REPLY);
	BC(BACKEND, BC_REPLY);
	BR(BACKEND, BR_COMPLETE);
	assert_call(0, OUTCOME_CALLER_DIED, PROGRESS_SERVED);
	assert_call(1, OUTCOME_DEAD, PROGRESS_RECEIVED);
}

static void the_end_of_a_process_ends_the_calls_queued_for_it(void **state)
{
	ONE_WAY(APP, 10, SERVER);
	CALL(APP, 11, SERVER);
	EXIT(SERVER_WORKER);
	assert_int_equal(seen.nr_calls, 0);
	EXIT(SERVER);
	assert_call(0, OUTCOME_DEAD, PROGRESS_SENT);
	assert_call(1, OUTCOME_DEAD, PROGRESS_SENT);
}

static void without_returns_the_next_call_ends_a_failed_one(void **state)
{
	CALL(APP, 10, SERVER);
	CALL(APP, 11, SERVER);
	RECEIVE(SERVER, 11);
	REPLY(SERVER, 12, APP);
	RECEIVE(APP, 12);
	assert_call(0, OUTCOME_UNKNOWN, PROGRESS_SENT);
	assert_call(1, OUTCOME_REPLIED, PROGRESS_SERVED);
	assert_int_equal(seen.totals->max_depth, 1);
}

static void a_capture_can_start_in_the_middle_of_a_call(void **state)
{
	RECEIVE(SERVER, 10);
	BR(SERVER, BR_TRANSACTION);
	assert_serves(SERVER, "nobody");
	end_call(APP, 11, SERVER);
	BR(BACKEND, BR_DEAD_REPLY);
	assert_int_equal(seen.nr_calls, 0);
	assert_int_equal(seen.totals->received_unknown, 1);
	assert_int_equal(seen.totals->unmatched, 2);
	assert_string_equal(seen.slices, "");
}

static void a_reply_to_someone_else_is_not_paired(void **state)
{
	begin_call(APP, 10, SERVER);
	end_call(BACKEND, 21, SERVER);
	BR(APP, BR_REPLY);
	assert_call(0, OUTCOME_UNKNOWN, PROGRESS_RECEIVED);
}

static void nothing_is_paired_across_a_gap(void **state)
{
	begin_call(APP, 10, SERVER);
	EVENT(APP, BINDER_LOST, 500);
	assert_serves(SERVER, "nobody");
	end_call(APP, 99, SERVER);
	assert_call(0, OUTCOME_UNKNOWN, PROGRESS_RECEIVED);
	assert_int_equal(seen.totals->lost_events, 500);
}

static void damage_to_a_recording_is_a_gap(void **state)
{
	begin_call(APP, 10, SERVER);
	binder_tracker_put(
		seen.tracker,
		&(struct event){ .type = EVENT_LOSS, .cpu = CPU_UNKNOWN, .loss.events = 1 });
	assert_int_equal(seen.totals->gaps, 1);
}

static void the_end_of_the_capture_leaves_calls_unfinished(void **state)
{
	begin_call(APP, 10, SERVER);
	binder_tracker_finish(seen.tracker);
	assert_call(0, OUTCOME_UNFINISHED, PROGRESS_RECEIVED);
	assert_int_equal(seen.calls[0].latency_ns, 2);
}

static void lock_slices_nest_with_the_calls_made_under_the_lock(void **state)
{
	EVENT(APP, BINDER_LOCK, 0);
	seen.now_ns += 10;
	EVENT(APP, BINDER_LOCKED, 0);
	CALL(APP, 10, SERVER);
	EVENT(APP, BINDER_UNLOCK, 0);
	BR(APP, BR_FAILED_REPLY);
	assert_int_equal(seen.totals->lock_wait_ns, 11);
	assert_int_equal(seen.totals->lock_held_ns, 2);
	assert_string_equal(seen.slices,
			    "app<lock waiting app>lock waiting app<lock held app>lock held "
			    "app<transaction app<lock held app>lock held app>transaction ");
}

static void calls_that_nobody_reads_are_given_up_at_the_limit(void **state)
{
	for (u32 id = 0; id < BINDER_MAX_IN_FLIGHT; id++)
		ONE_WAY(APP, id, SERVER);
	assert_int_equal(seen.totals->overflows, 1);
	assert_int_equal(seen.totals->outcomes[OUTCOME_UNKNOWN], BINDER_MAX_IN_FLIGHT);
}

static void unknown_kinds_are_skipped(void **state)
{
	EVENT(APP, 1000, 1, 2, 3);
	assert_int_equal(seen.nr_calls, 0);
}

static char clients[64];

static int note_client(struct sink *sink, struct event *event)
{
	const struct value *client = event->task->labels.of[LABEL_CLIENT];

	if (event->type != EVENT_BINDER)
		strcat(strcat(clients, client ? client->name : "nobody"), ";");
	return 0;
}

static void an_interrupt_is_not_charged_to_the_client(void **state)
{
	struct event events[] = {
		event_of(APP, (struct binder_event){ BINDER_SEND, { 10, 7, SERVER } }),
		event_of(SERVER, (struct binder_event){ BINDER_RECEIVE, { 10 } }),
		{ EVENT_SAMPLE, .task = &tasks[SERVER], .sample.context = CONTEXT_TASK },
		{ EVENT_WAIT, .task = &tasks[SERVER], .sample.context = CONTEXT_SLEEPING },
		{ EVENT_SAMPLE, .task = &tasks[SERVER], .sample.context = CONTEXT_SOFTIRQ },
	};
	struct stage *stage = binder_stage_create(false);

	stage->next = &(struct sink){ note_client };
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_int_equal(sink_put(&stage->sink, &events[i]), 0);
	stage->destroy(stage);
	assert_string_equal(clients, "app;app;nobody;");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, leave_nothing)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_call_is_split_into_queueing_and_service),
		TEST(a_server_works_for_its_client_from_receipt_to_reply),
		TEST(threads_go_by_the_name_of_their_process),
		TEST(a_chain_is_charged_to_the_client_that_began_it),
		TEST(a_callback_nests_in_the_waiting_client),
		TEST(only_the_slowest_inner_calls_are_kept),
		TEST(a_one_way_call_is_two_joined_instants),
		TEST(a_one_way_call_is_served_until_its_own_buffer_is_freed),
		TEST(a_one_way_call_made_in_service_keeps_the_first_client),
		TEST(scatter_gather_commands_count_as_the_plain_ones),
		TEST(each_error_at_each_stage_keeps_its_reason),
		TEST(a_failed_id_is_forgotten),
		TEST(a_server_can_get_the_error_before_or_after_its_reply),
		TEST(an_inner_failure_leaves_the_outer_call_alone),
		TEST(an_error_belongs_to_the_last_command_of_a_write),
		TEST(frozen_and_suspect_one_way_calls_are_still_delivered),
		TEST(a_reply_that_is_never_sent_shows_that_the_caller_died),
		TEST(a_dead_callers_request_is_still_served_in_its_name),
		TEST(a_caller_can_die_with_its_reply_on_the_way),
		TEST(a_servers_exit_and_the_dead_reply_are_one_failure),
		TEST(a_server_that_dies_unseen_leaves_its_own_call_without_a_caller),
		TEST(the_end_of_a_process_ends_the_calls_queued_for_it),
		TEST(without_returns_the_next_call_ends_a_failed_one),
		TEST(a_capture_can_start_in_the_middle_of_a_call),
		TEST(a_reply_to_someone_else_is_not_paired),
		TEST(nothing_is_paired_across_a_gap),
		TEST(damage_to_a_recording_is_a_gap),
		TEST(the_end_of_the_capture_leaves_calls_unfinished),
		TEST(lock_slices_nest_with_the_calls_made_under_the_lock),
		TEST(calls_that_nobody_reads_are_given_up_at_the_limit),
		TEST(unknown_kinds_are_skipped),
		TEST(an_interrupt_is_not_charged_to_the_client),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
