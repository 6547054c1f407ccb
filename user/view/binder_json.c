// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json.h"
#include "view/binder.h"

static const char *const outcome_names[OUTCOME_COUNT] = {
	[OUTCOME_UNKNOWN] = "unknown", [OUTCOME_UNFINISHED] = "unfinished",
	[OUTCOME_REPLIED] = "replied", [OUTCOME_DELIVERED] = "delivered",
	[OUTCOME_FAILED] = "failed",   [OUTCOME_DEAD] = "dead",
	[OUTCOME_FROZEN] = "frozen",   [OUTCOME_CALLER_DIED] = "caller_died",
};

static const char *const progress_names[PROGRESS_COUNT] = {
	[PROGRESS_REFUSED] = "refused",
	[PROGRESS_SENT] = "sent",
	[PROGRESS_RECEIVED] = "received",
	[PROGRESS_SERVED] = "served",
};

/* -1 gives null. */
static void add_if_known(struct json_object *object, const char *key, s64 number)
{
	json_object_object_add(object, key, number < 0 ? NULL : json_object_new_int64(number));
}

static void add_outcomes(struct json_object *object, const u64 *outcomes)
{
	for (int i = 0; i < OUTCOME_COUNT; i++)
		json_add_count(object, outcome_names[i], outcomes[i]);
}

static struct json_object *totals_to_json(const struct binder_totals *totals)
{
	struct json_object *object = json_object_new_object();
	u64 sent = totals->sync + totals->oneway + totals->replies;

	json_add_count(object, "sync", totals->sync);
	json_add_count(object, "oneway", totals->oneway);
	json_add_count(object, "replies", totals->replies);
	json_add_count(object, "pairs", totals->outcomes[OUTCOME_REPLIED]);
	json_add_count(object, "pair_sum_ns", totals->pair_sum_ns);
	json_add_count(object, "pair_max_ns", totals->pair_max_ns);
	json_add_count(object, "max_depth", totals->max_depth);
	json_add_count(object, "received", totals->received);
	json_add_count(object, "received_unknown", totals->received_unknown);
	json_add_count(object, "never_received",
		       sent - (totals->received - totals->received_unknown));
	json_add_count(object, "unmatched", totals->unmatched);
	add_outcomes(json_add_object(object, "outcomes"), totals->outcomes);
	json_add_count(object, "pending_frozen", totals->pending_frozen);
	json_add_count(object, "spam", totals->spam);
	json_add_count(object, "lock_waits", totals->lock_waits);
	json_add_count(object, "lock_wait_ns", totals->lock_wait_ns);
	json_add_count(object, "lock_held_ns", totals->lock_held_ns);
	json_add_count(object, "gaps", totals->gaps);
	json_add_count(object, "lost_events", totals->lost_events);
	json_add_count(object, "overflows", totals->overflows);
	return object;
}

static void add_percentiles(struct json_object *row, const char *key,
			    const struct histogram *histogram)
{
	struct json_object *object;

	if (!histogram->count) {
		json_object_object_add(row, key, NULL);
		return;
	}
	object = json_add_object(row, key);
	json_add_count(object, "median_ns", histogram_percentile(histogram, 50));
	json_add_count(object, "p99_ns", histogram_percentile(histogram, 99));
	json_add_count(object, "max_ns", histogram_percentile(histogram, 100));
}

static struct json_object *row_to_json(const struct binder_row *row, bool knows_bytes)
{
	struct json_object *object = json_object_new_object();
	const struct binder_row_key *key = row->key;
	bool addressed = key->server_pid >= 0;

	json_add_string(object, "client", key->client);
	json_add_string(object, "server", row->server);
	add_if_known(object, "server_pid", key->server_pid);
	add_if_known(object, "node", addressed ? (s64)key->node : -1);
	add_if_known(object, "code", addressed ? (s64)key->code : -1);
	json_add_bool(object, "oneway", key->one_way);
	json_add_count(object, "count", row->calls);
	add_outcomes(json_add_object(object, "outcomes"), row->outcomes);
	json_add_count(object, "pending_frozen", row->pending_frozen);
	json_add_count(object, "spam", row->spam);
	json_add_count(object, "request_bytes", row->request_bytes);
	json_add_count(object, "reply_bytes", row->reply_bytes);
	json_add_bool(object, "bytes_known", knows_bytes);
	json_add_count(object, "total_ns", row->total_ns);
	add_percentiles(object, "latency", &row->latency);
	add_percentiles(object, "queueing", &row->queue);
	add_percentiles(object, "service", &row->service);
	return object;
}

static void add_party(struct json_object *object, const struct binder_party *party)
{
	json_add_string(object, "name", party->name);
	add_if_known(object, "pid", party->pid);
	add_if_known(object, "tid", party->tid);
}

static void add_call(struct json_object *object, const struct binder_call *call)
{
	bool sent = call->progress >= PROGRESS_SENT;

	add_if_known(object, "id", sent ? (s64)call->id : -1);
	add_party(json_add_object(object, "client"), &call->client);
	add_party(json_add_object(object, "server"), &call->server);
	json_add_string(object, "origin", call->origin);
	add_if_known(object, "node", sent ? (s64)call->node : -1);
	add_if_known(object, "code", sent ? (s64)call->code : -1);
	json_add_bool(object, "oneway", call->one_way);
	json_add_count(object, "depth", call->depth);
	json_add_string(object, "outcome", outcome_names[call->outcome]);
	json_add_string(object, "progress", progress_names[call->progress]);
	json_add_count(object, "sent_ns", call->sent_ns);
	json_add_count(object, "latency_ns", call->latency_ns);
	add_if_known(object, "queueing_ns",
		     call->progress >= PROGRESS_RECEIVED ? (s64)call->queue_ns : -1);
	add_if_known(object, "service_ns",
		     call->progress >= PROGRESS_SERVED ? (s64)call->service_ns : -1);
}

static struct json_object *slow_call_to_json(const struct binder_slow_call *slow)
{
	struct json_object *object = json_object_new_object(), *nested;

	add_call(object, &slow->call);
	json_add_count(object, "nested_count", slow->nested.total);
	nested = json_add_array(object, "nested");
	for (u32 i = 0; i < slow->nested.count; i++)
		add_call(json_append_object(nested), &slow->nested.slowest[i]);
	return object;
}

/* Prints @object on one line after @lead, and frees it. */
static void print_element(FILE *out, const char *lead, struct json_object *object)
{
	int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s%s", lead, json_object_to_json_string_ext(object, style));
	json_object_put(object);
}

void binder_print_json(FILE *out, const struct binder_summary *summary)
{
	print_element(out, "{\n  \"totals\": ", totals_to_json(summary->totals));
	fputs(",\n  \"calls\": [", out);
	for (size_t i = 0; i < summary->rows.count; i++)
		print_element(out, i ? ",\n    " : "\n    ",
			      row_to_json(summary->rows.items[i], summary->totals->buffers));
	fputs("\n  ],\n  \"slowest\": [", out);
	for (size_t i = 0; i < summary->slowest.count; i++)
		print_element(out, i ? ",\n    " : "\n    ",
			      slow_call_to_json(summary->slowest.items[i]));
	fputs("\n  ]\n}\n", out);
}
