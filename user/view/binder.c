// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/binder.h"

#include "base/append.h"
#include "base/text.h"
#include "base/units.h"
#include "view/listing.h"
#include "base/json.h"

#define MAX_NAME_COLUMNS 32
#define MAX_INDENT 16

/* A name for JSON, and words for the text, which says nothing of a call that went well. */
struct wording {
	const char *name, *words;
};

static const struct wording outcome_wordings[OUTCOME_COUNT] = {
	[OUTCOME_UNKNOWN] = { "unknown", "end not seen" },
	[OUTCOME_UNFINISHED] = { "unfinished", "unfinished" },
	[OUTCOME_REPLIED] = { "replied" },
	[OUTCOME_DELIVERED] = { "delivered" },
	[OUTCOME_FAILED] = { "failed", "failed" },
	[OUTCOME_DEAD] = { "dead", "dead" },
	[OUTCOME_FROZEN] = { "frozen", "frozen" },
	[OUTCOME_CALLER_DIED] = { "caller_died", "caller died" },
};

static const struct wording progress_wordings[PROGRESS_COUNT] = {
	[PROGRESS_REFUSED] = { "refused", "before sending" },
	[PROGRESS_SENT] = { "sent", "before delivery" },
	[PROGRESS_RECEIVED] = { "received", "in service" },
	[PROGRESS_SERVED] = { "served", "at the reply" },
};

static void add_note(char **notes, u64 count, const char *words)
{
	if (count && words)
		append(notes, "%s%" PRIu64 " %s", *notes ? ", " : "", count, words);
}

/* "2 failed, 1 dead", for free(), or NULL if there is nothing to say. */
static char *format_notes(const u64 *outcomes, u64 pending_frozen, u64 spam)
{
	char *notes = NULL;

	for (int i = 0; i < OUTCOME_COUNT; i++) {
		int outcome = (OUTCOME_FIRST_FAILURE + i) % OUTCOME_COUNT;

		add_note(&notes, outcomes[outcome], outcome_wordings[outcome].words);
	}
	add_note(&notes, pending_frozen, "held until a thaw");
	add_note(&notes, spam, "suspected as spam");
	return notes;
}

static void print_losses(FILE *out, const struct binder_totals *totals)
{
	if (totals->gaps) {
		fprintf(out, "Lost: events in %" PRIu64 " gap%s", totals->gaps,
			plural(totals->gaps));
		if (totals->lost_events)
			fprintf(out, ", at least %" PRIu64, totals->lost_events);
		fputs("; the counts are too low\n", out);
	}
	if (totals->overflows)
		fprintf(out,
			"Lost: the calls in flight, each time that they passed the limit of %d\n",
			BINDER_MAX_IN_FLIGHT);
	if (totals->received_unknown || totals->unmatched)
		fprintf(out,
			"Start not seen: %" PRIu64 " received, %" PRIu64 " replied to or failed\n",
			totals->received_unknown, totals->unmatched);
}

static void print_totals(FILE *out, const struct binder_totals *totals)
{
	char *notes __free = format_notes(totals->outcomes, totals->pending_frozen, totals->spam);

	fprintf(out,
		"Sent: %" PRIu64 " synchronous, %" PRIu64 " one-way, %" PRIu64
		" replies. Answered: %" PRIu64 ", in %s.\n",
		totals->sync, totals->oneway, totals->replies, totals->outcomes[OUTCOME_REPLIED],
		format_duration(totals->pair_sum_ns).text);
	if (notes)
		fprintf(out, "Notes: %s\n", notes);
	if (totals->lock_waits || totals->lock_held_ns)
		fprintf(out, "Driver lock: taken %" PRIu64 " times, waited for %s, held for %s\n",
			totals->lock_waits, format_duration(totals->lock_wait_ns).text,
			format_duration(totals->lock_held_ns).text);
	print_losses(out, totals);
}

static char *server_label(const char *name, s32 pid)
{
	if (name)
		return xstrdup(name);
	return pid < 0 ? xstrdup("-") : xasprintf("pid-%d", pid);
}

/* Codes that fit three bytes are method numbers; Android packs four letters into the others. */
static struct formatted format_code(u32 code)
{
	struct formatted result;

	snprintf(result.text, sizeof(result.text), code >> 24 ? "%#x" : "%u", code);
	return result;
}

struct widths {
	int client, server, node, code;
};

static int widen(int width, const char *text)
{
	int used;

	text_fit(text, MAX_NAME_COLUMNS, &used);
	return max(width, used);
}

static struct widths measure(struct binder_row *const *rows, size_t count)
{
	struct widths widths = { strlen("CLIENT"), strlen("SERVER"), strlen("NODE"),
				 strlen("CODE") };

	for (size_t i = 0; i < count; i++) {
		const struct binder_row_key *key = rows[i]->key;
		char *server __free = server_label(rows[i]->server, key->server_pid);

		widths.client = widen(widths.client, key->client);
		widths.server = widen(widths.server, server);
		widths.node = max(widths.node, snprintf(NULL, 0, "%u", key->node));
		widths.code = widen(widths.code, format_code(key->code).text);
	}
	return widths;
}

static void list_percentiles(struct listing *listing, const struct histogram *histogram)
{
	static const u32 percentiles[] = { 50, 99, 100 };

	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		u64 duration_ns = histogram_percentile(histogram, percentiles[i]);

		listing_printf(listing, i ? " %6s" : "  %6s",
			       histogram->count ? format_duration(duration_ns).text : "-");
	}
}

static void list_row(struct listing *listing, const struct binder_row *row,
		     const struct widths *widths, bool knows_bytes)
{
	const struct binder_row_key *key = row->key;
	char *server __free = server_label(row->server, key->server_pid);
	char *notes __free = format_notes(row->outcomes, row->pending_frozen, row->spam);

	listing_add(listing, NULL);
	listing_column(listing, key->client, widths->client);
	listing_printf(listing, " ");
	listing_column(listing, server, widths->server);
	if (key->server_pid < 0)
		listing_printf(listing, " %*s %*s %-6s", widths->node, "-", widths->code, "-", "-");
	else
		listing_printf(listing, " %*u %*s %-6s", widths->node, key->node, widths->code,
			       format_code(key->code).text, key->one_way ? "oneway" : "sync");
	listing_printf(listing, " %7" PRIu64, row->calls);
	if (knows_bytes)
		listing_printf(listing, " %9" PRIu64, row->request_bytes + row->reply_bytes);
	else
		listing_printf(listing, " %9s", "-");
	list_percentiles(listing, &row->latency);
	list_percentiles(listing, &row->queue);
	list_percentiles(listing, &row->service);
	if (notes)
		listing_printf(listing, "  %s", notes);
}

static void list_rows(struct listing *listing, const struct binder_summary *summary,
		      size_t max_rows)
{
	size_t count = min(summary->rows.count, max_rows);
	struct widths widths = measure(summary->rows.items, count);

	listing_printf(listing,
		       "%*s  ------ LATENCY -----  ----- QUEUEING -----  ------ SERVICE -----",
		       widths.client + widths.server + widths.node + widths.code + 28, "");
	listing_line(listing, "%-*s %-*s %*s %*s KIND     CALLS     BYTES", widths.client, "CLIENT",
		     widths.server, "SERVER", widths.node, "NODE", widths.code, "CODE");
	for (int i = 0; i < 3; i++)
		listing_printf(listing, "  MEDIAN    99%%    MAX");
	listing_printf(listing, "  NOTES");
	for (size_t i = 0; i < count; i++)
		list_row(listing, summary->rows.items[i], &widths, summary->totals->buffers);
	if (count < summary->rows.count)
		listing_line(listing, "... and %zu more; --limit shows them",
			     summary->rows.count - count);
}

static void list_route(struct listing *listing, const struct binder_call *call)
{
	char *server __free = server_label(call->server.name, call->server.pid);

	listing_printf(listing, "%s/%d", call->client.name, call->client.tid);
	if (call->progress == PROGRESS_REFUSED)
		return;
	listing_printf(listing, " -> %s", server);
	if (call->server.tid >= 0)
		listing_printf(listing, "/%d", call->server.tid);
	listing_printf(listing, " node %u code %s%s", call->node, format_code(call->code).text,
		       call->one_way ? " one-way" : "");
}

static void list_call(struct listing *listing, const struct binder_call *call, u32 level)
{
	bool received = call->progress >= PROGRESS_RECEIVED;
	bool served = call->progress >= PROGRESS_SERVED;

	listing_line(listing, "%7" PRIu64 ".%06" PRIu64 " %7s %8s %7s  %*s",
		     call->sent_ns / NSEC_PER_SEC, call->sent_ns % NSEC_PER_SEC / NSEC_PER_USEC,
		     format_duration(call->latency_ns).text,
		     received ? format_duration(call->queue_ns).text : "-",
		     served ? format_duration(call->service_ns).text : "-",
		     2 * (int)min(level, (u32)MAX_INDENT), "");
	list_route(listing, call);
	if (!level && call->origin != call->client.name)
		listing_printf(listing, " for %s", call->origin);
	if (outcome_wordings[call->outcome].words)
		listing_printf(listing, ": %s %s", outcome_wordings[call->outcome].words,
			       progress_wordings[call->progress].words);
}

static void list_slow_call(struct listing *listing, const struct binder_slow_call *slow)
{
	const struct binder_nested *nested = &slow->nested;

	list_call(listing, &slow->call, 0);
	for (u32 i = 0; i < nested->count; i++)
		list_call(listing, &nested->slowest[i],
			  nested->slowest[i].depth - slow->call.depth);
	if (nested->total > nested->count)
		listing_line(listing, "%43s... and %" PRIu64 " faster", "",
			     nested->total - nested->count);
}

void binder_print_text(FILE *out, const struct binder_summary *summary, size_t max_rows)
{
	struct listing listing = {};

	print_totals(out, summary->totals);
	if (summary->rows.count) {
		list_rows(&listing, summary, max_rows);
		listing_flush(&listing, out);
	}
	if (!summary->slowest.count)
		return;
	listing_printf(&listing, "       SENT AT LATENCY QUEUEING SERVICE  SLOWEST CALLS");
	vector_for_each(slow, &summary->slowest)
		list_slow_call(&listing, *slow);
	listing_flush(&listing, out);
}

static void add_outcomes(struct json_object *object, const u64 *outcomes)
{
	for (int i = 0; i < OUTCOME_COUNT; i++)
		json_add_count(object, outcome_wordings[i].name, outcomes[i]);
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
	json_add_if_known(object, "server_pid", key->server_pid);
	json_add_if_known(object, "node", addressed ? (s64)key->node : -1);
	json_add_if_known(object, "code", addressed ? (s64)key->code : -1);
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
	json_add_if_known(object, "pid", party->pid);
	json_add_if_known(object, "tid", party->tid);
}

static void add_call(struct json_object *object, const struct binder_call *call)
{
	bool sent = call->progress >= PROGRESS_SENT;

	json_add_if_known(object, "id", sent ? (s64)call->id : -1);
	add_party(json_add_object(object, "client"), &call->client);
	add_party(json_add_object(object, "server"), &call->server);
	json_add_string(object, "origin", call->origin);
	json_add_if_known(object, "node", sent ? (s64)call->node : -1);
	json_add_if_known(object, "code", sent ? (s64)call->code : -1);
	json_add_bool(object, "oneway", call->one_way);
	json_add_count(object, "depth", call->depth);
	json_add_string(object, "outcome", outcome_wordings[call->outcome].name);
	json_add_string(object, "progress", progress_wordings[call->progress].name);
	json_add_count(object, "sent_ns", call->sent_ns);
	json_add_count(object, "latency_ns", call->latency_ns);
	json_add_if_known(object, "queueing_ns",
			  call->progress >= PROGRESS_RECEIVED ? (s64)call->queue_ns : -1);
	json_add_if_known(object, "service_ns",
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
