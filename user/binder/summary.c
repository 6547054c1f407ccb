// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/summary.h"

#include "base/text.h"

static bool is_called(const char *name, const char *pattern)
{
	return name && name_matches(name, pattern);
}

static bool has_pid(const struct binder_party *party, s32 pid)
{
	return party->pid == pid || party->tid == pid;
}

static bool is_selected(const struct binder_selection *selection, const struct binder_call *call)
{
	if (selection->client && !is_called(call->client.name, selection->client) &&
	    !is_called(call->origin, selection->client))
		return false;
	if (selection->server && !is_called(call->server.name, selection->server))
		return false;
	for (size_t i = 0; i < selection->nr_pids; i++)
		if (has_pid(&call->client, selection->pids[i]) ||
		    has_pid(&call->server, selection->pids[i]))
			return true;
	return !selection->nr_pids;
}

static struct binder_row *row_of(struct binder_summary *summary, const struct binder_call *call)
{
	struct binder_row_key key = { call->client.name, call->server.pid, call->node, call->code,
				      call->one_way };
	struct binder_row *row;
	bool added;

	if (summary->rows.count >= BINDER_MAX_ROWS &&
	    !table_find(&summary->by_key, &key, sizeof(key)))
		key = (struct binder_row_key){ text_intern(BINDER_OTHERS), .server_pid = -1 };
	row = table_intern(&summary->by_key, &key, sizeof(key), sizeof(*row), &added);
	if (added) {
		row->key = table_key(row);
		*vector_add(&summary->rows) = row;
	}
	if (key.server_pid >= 0 && call->server.name)
		row->server = call->server.name;
	return row;
}

static void add_to_row(struct binder_row *row, const struct binder_call *call)
{
	row->calls++;
	row->outcomes[call->outcome]++;
	row->pending_frozen += call->pending_frozen;
	row->spam += call->spam;
	row->request_bytes += call->request_bytes;
	row->reply_bytes += call->reply_bytes;
	if (call->outcome != OUTCOME_REPLIED && call->outcome != OUTCOME_DELIVERED)
		return;
	row->total_ns += call->latency_ns;
	histogram_add(&row->latency, call->latency_ns);
	histogram_add(&row->queue, call->queue_ns);
	if (call->progress == PROGRESS_SERVED)
		histogram_add(&row->service, call->service_ns);
}

static int by_time_sent(const void *a, const void *b)
{
	const struct binder_call *first = a, *second = b;

	return compare(first->sent_ns, second->sent_ns) ?: compare(first->id, second->id);
}

static void keep_if_slow(struct binder_summary *summary, const struct binder_call *call,
			 const struct binder_nested *nested)
{
	size_t limit = summary->selection->nr_slowest;
	size_t at = vector_partition(other, &summary->slowest,
				     (*other)->call.latency_ns >= call->latency_ns);
	struct binder_slow_call *slow;

	if (at == limit)
		return;
	if (summary->slowest.count == limit)
		free(summary->slowest.items[--summary->slowest.count]);
	slow = *vector_splice(&summary->slowest, at, 0, 1) = xmalloc(sizeof(*slow));
	slow->call = *call;
	slow->nested = nested ? *nested : (struct binder_nested){};
	qsort(slow->nested.slowest, slow->nested.count, sizeof(*call), by_time_sent);
}

static void add_call(struct binder_observer *observer, const struct binder_call *call,
		     const struct binder_nested *nested, bool inner)
{
	struct binder_summary *summary = container_of(observer, struct binder_summary, observer);
	const struct binder_selection *selection = summary->selection;
	bool selective = selection->client || selection->server || selection->nr_pids;

	if (!is_selected(selection, call))
		return;
	add_to_row(row_of(summary, call), call);
	/* An inner call is listed under its parent, unless that may have been left out. */
	if (call->outcome != OUTCOME_UNKNOWN && (!inner || selective))
		keep_if_slow(summary, call, nested);
}

static int summary_put(struct sink *sink, struct event *event)
{
	binder_tracker_put(container_of(sink, struct binder_summary, sink)->tracker, event);
	return 0;
}

static int by_total(const void *a, const void *b)
{
	const struct binder_row *first = *(struct binder_row *const *)a;
	const struct binder_row *second = *(struct binder_row *const *)b;

	return compare(second->total_ns, first->total_ns) ?:
		       compare(table_item_of(first)->index, table_item_of(second)->index);
}

void binder_summary_finish(struct binder_summary *summary)
{
	binder_tracker_finish(summary->tracker);
	vector_sort(&summary->rows, by_total);
}

struct binder_summary *binder_summary_create(const struct binder_selection *selection)
{
	struct binder_summary *summary = xcalloc(1, sizeof(*summary));

	summary->sink.put = summary_put;
	summary->selection = selection;
	summary->observer.call = add_call;
	summary->tracker = binder_tracker_create(&summary->observer);
	summary->totals = binder_tracker_totals(summary->tracker);
	return summary;
}

void binder_summary_destroy(struct binder_summary *summary)
{
	binder_tracker_destroy(summary->tracker);
	vector_for_each(row, &summary->rows) {
		histogram_clear(&(*row)->latency);
		histogram_clear(&(*row)->queue);
		histogram_clear(&(*row)->service);
	}
	vector_for_each(slow, &summary->slowest)
		free(*slow);
	free(summary->slowest.items);
	free(summary->rows.items);
	table_clear(&summary->by_key);
	free(summary);
}
