// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/bill.h"

/* An interrupt is the same culprit whatever task it lands on, and a task whatever it runs. */
static bool is_same_culprit(enum cause cause, const struct moment *a, const struct moment *b)
{
	if (cause == CAUSE_HARDIRQ)
		return a->handler == b->handler && a->callback == b->callback;
	if (cause == CAUSE_SOFTIRQ)
		return a->vector == b->vector && a->callback == b->callback;
	return a->host_tid == b->host_tid;
}

static bool is_item_of(const struct item *item, enum cause cause, const char *marker,
		       const struct moment *culprit, u64 place)
{
	return item->cause == cause && item->marker == marker && item->place == place &&
	       item->has_culprit == !!culprit &&
	       (!culprit || is_same_culprit(cause, &item->culprit, culprit));
}

static u8 *hint_of(struct bill *bill, enum cause cause, const struct moment *culprit)
{
	if (!culprit)
		return &bill->hints[cause];
	if (cause == CAUSE_HARDIRQ || cause == CAUSE_SOFTIRQ)
		return &bill->hints[(u8)(cause + culprit->callback / INSTRUCTION_BYTES)];
	return &bill->hints[(u8)(cause + culprit->host_tid)];
}

static struct item *find(struct bill *bill, enum cause cause, const char *marker,
			 const struct moment *culprit, u64 place)
{
	u8 *hint = hint_of(bill, cause, culprit);

	if (*hint < bill->count && is_item_of(&bill->items[*hint], cause, marker, culprit, place))
		return &bill->items[*hint];
	for (*hint = 0; *hint < bill->count; ++*hint)
		if (is_item_of(&bill->items[*hint], cause, marker, culprit, place))
			return &bill->items[*hint];
	return NULL;
}

static struct item *make_room(struct bill *bill)
{
	struct item *least = bill->items;

	if (bill->count < BILL_ITEMS)
		return &bill->items[bill->count++];
	for (u32 i = 1; i < bill->count; i++)
		if (bill->items[i].ns < least->ns)
			least = &bill->items[i];
	bill->others_ns[least->cause] += least->ns;
	return least;
}

static struct item *add(struct bill *bill, enum cause cause, const char *marker,
			const struct moment *culprit, struct span span)
{
	u64 place = culprit && cause == CAUSE_MASKED ? culprit->time_ns : 0;
	struct item *item = find(bill, cause, marker, culprit, place);

	if (!item) {
		item = make_room(bill);
		*item = (struct item){ .cause = cause,
				       .marker = marker,
				       .has_culprit = culprit,
				       .place = place,
				       .first_ns = span.from_ns };
		item->culprit.cpu = CPU_UNKNOWN;
	}
	item->ns += span_ns(span);
	if (span_ns(span) >= span_ns(item->longest)) {
		item->longest = span;
		if (culprit)
			item->culprit = *culprit;
	}
	return item;
}

struct item *bill_add(struct bill *bill, enum cause cause, const struct moment *culprit,
		      struct span span)
{
	return add(bill, cause, NULL, culprit, span);
}

struct item *bill_add_note(struct bill *bill, enum cause cause, const char *marker,
			   struct span span)
{
	return add(bill, cause, marker, NULL, span);
}

static int by_length(const void *first, const void *second)
{
	const struct item *a = first, *b = second;

	return compare(b->ns, a->ns) ?: compare(a->first_ns, b->first_ns);
}

void bill_sort(struct bill *bill, u32 count)
{
	qsort(bill->items, bill->count, sizeof(*bill->items), by_length);
	while (bill->count && (bill->count > count || !bill->items[bill->count - 1].ns)) {
		const struct item *item = &bill->items[--bill->count];

		bill->others_ns[item->cause] += item->ns;
	}
}

/* The same for stacks that differ only in their PC, which in user code follows a header. */
static u64 likeness_of_callers(struct raw_stack raw)
{
	u64 hash = 0;

	for (u32 i = raw.kernel_count ? 1 : 2; i < raw.count; i++)
		hash = hash * 31 + raw.words[i];
	return hash;
}

/* Boyer and Moore's majority vote: a stack that stands for over half of the time is left leading. */
void item_offer(struct item *item, const struct history *history, const struct moment *moment,
		enum proof proof, u64 length_ns)
{
	struct raw_stack raw = history_stack(history, moment->stack);
	u64 candidate;

	if (!raw.count || proof < item->proof)
		return;
	if (proof > item->proof)
		item->lead_ns = 0;
	candidate = likeness_of_callers(raw);
	if (candidate == item->candidate && item->lead_ns) {
		item->lead_ns += length_ns;
	} else if (length_ns < item->lead_ns) {
		item->lead_ns -= length_ns;
	} else {
		item->lead_ns = length_ns - item->lead_ns;
		item->candidate = candidate;
		item->proof = proof;
		item->stack = moment->stack;
		item->stack_time_ns = moment->time_ns;
		item->stack_kind = moment->kind;
	}
}
