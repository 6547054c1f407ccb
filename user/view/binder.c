// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/binder.h"

#include "base/append.h"
#include "base/text.h"
#include "base/units.h"
#include "view/listing.h"

#define MAX_NAME_COLUMNS 32
#define MAX_INDENT 16

static const char *const outcome_words[OUTCOME_COUNT] = {
	[OUTCOME_UNKNOWN] = "end not seen", [OUTCOME_UNFINISHED] = "unfinished",
	[OUTCOME_FAILED] = "failed",	    [OUTCOME_DEAD] = "dead",
	[OUTCOME_FROZEN] = "frozen",	    [OUTCOME_CALLER_DIED] = "caller died",
};

static const char *const progress_words[PROGRESS_COUNT] = {
	[PROGRESS_REFUSED] = "before sending",
	[PROGRESS_SENT] = "before delivery",
	[PROGRESS_RECEIVED] = "in service",
	[PROGRESS_SERVED] = "at the reply",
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

		add_note(&notes, outcomes[outcome], outcome_words[outcome]);
	}
	add_note(&notes, pending_frozen, "held until a thaw");
	add_note(&notes, spam, "suspected as spam");
	return notes;
}

static void print_losses(FILE *out, const struct binder_totals *totals)
{
	if (totals->gaps) {
		fprintf(out, "Lost: events in %" PRIu64 " gap%s", totals->gaps,
			totals->gaps == 1 ? "" : "s");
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
	if (outcome_words[call->outcome])
		listing_printf(listing, ": %s %s", outcome_words[call->outcome],
			       progress_words[call->progress]);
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
