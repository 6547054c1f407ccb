// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/breakdown.h"

#include "base/cache.h"
#include "base/calendar.h"

/* However many cells there are, time is not squeezed into fewer slots than a fifth of these. */
#define FEW_SLOTS 100

struct breakdown_shortcuts {
	CACHE(struct likeness, const struct aliases *, 12) cache;
};

/* Each is a multiple of the last, so slots can be joined. */
static u64 next_length_ns(u64 length_ns)
{
	static const u32 seconds[] = { 10, 30, 60, 300, 600, 1800, 3600, 10800, 21600, 43200 };
	u64 power = 1;

	if (length_ns < 5 * NSEC_PER_SEC) {
		while (power < length_ns)
			power *= 10;
		return power == length_ns ? 5 * power : power;
	}
	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++)
		if (seconds[i] * NSEC_PER_SEC > length_ns)
			return seconds[i] * NSEC_PER_SEC;
	return 2 * length_ns;
}

/* A shorter slot would show when the ticks came, or when a history wrote down its idle time. */
static u64 first_length_ns(const struct origin *origin)
{
	u64 length_ns = NSEC_PER_MSEC;

	if (!(origin->features & ORIGIN_TIMES))
		return 0;
	if (origin->features & ORIGIN_JUDGED)
		return IDLE_SUM_NS;
	while (origin->hz && length_ns < NSEC_PER_SEC / origin->hz)
		length_ns = next_length_ns(length_ns);
	return length_ns;
}

static void add_to_cell(struct table *cells, struct cell_key key, struct cell added)
{
	struct cell *cell = table_intern(cells, &key, sizeof(key), sizeof(*cell), NULL);

	cell->weight += added.weight;
	cell->squares += added.squares;
}

static void add_to_loss(struct table *losses, struct loss_key key, const struct loss *added)
{
	loss_add(table_intern(losses, &key, sizeof(key), sizeof(*added), NULL), added);
}

static void join_slots(struct breakdown *breakdown)
{
	u64 factor = next_length_ns(breakdown->slot_ns) / breakdown->slot_ns;
	struct table cells = {}, losses = {};
	const struct cell *cell;
	const struct loss *loss;

	table_for_each(cell, &breakdown->cells) {
		struct cell_key key = *(const struct cell_key *)table_key(cell);

		key.slot /= factor;
		add_to_cell(&cells, key, *cell);
	}
	table_for_each(loss, &breakdown->losses) {
		struct loss_key key = *(const struct loss_key *)table_key(loss);

		key.slot /= factor;
		add_to_loss(&losses, key, loss);
	}
	table_clear(&breakdown->cells);
	table_clear(&breakdown->losses);
	breakdown->cells = cells;
	breakdown->losses = losses;
	breakdown->slot_ns *= factor;
	breakdown->first_slot /= factor;
	breakdown->last_slot /= factor;
}

static bool is_too_fine(const struct breakdown *breakdown)
{
	u64 span = breakdown->last_slot - breakdown->first_slot;

	return span >=
	       (breakdown->cells.count > BREAKDOWN_MAX_CELLS ? FEW_SLOTS : BREAKDOWN_MAX_SLOTS);
}

u64 breakdown_slot(const struct breakdown *breakdown, u64 time_ns)
{
	u64 start_ns = breakdown->profile->origin->start_ns;

	if (!breakdown->slot_ns)
		return 0;
	return (time_ns - min(time_ns, start_ns) + breakdown->offset_ns) / breakdown->slot_ns;
}

u64 breakdown_slot_start(const struct breakdown *breakdown, u64 slot)
{
	u64 start_ns = breakdown->is_dated ? breakdown->profile->origin->start_unix_ns : 0;
	u64 end_ns = start_ns + slot * breakdown->slot_ns;

	return end_ns - min(end_ns, breakdown->offset_ns);
}

/* Returns the slot of @time_ns, after making room for it. */
static u64 cover(struct breakdown *breakdown, u64 time_ns)
{
	u64 slot = breakdown_slot(breakdown, time_ns);

	breakdown->first_slot = min(breakdown->first_slot, slot);
	breakdown->last_slot = max(breakdown->last_slot, slot);
	while (is_too_fine(breakdown))
		join_slots(breakdown);
	return breakdown_slot(breakdown, time_ns);
}

static void aliases_put(const struct aliases *aliases)
{
	value_put(aliases->thread);
	value_put(aliases->interrupted);
	value_put(aliases->process);
}

static const struct aliases *intern_aliases(struct breakdown *breakdown, const struct event *event)
{
	const struct charge_options on_top = { .interrupted = true,
					       .threads = breakdown->profile->options.threads };
	const struct aliases aliases = {
		.thread = value_get_text(event->task->name),
		.interrupted = charge_label(&on_top, event, LABEL_TASK),
		.process = value_get(event->task->labels.of[LABEL_PID]),
	};
	bool added;
	struct aliases *interned = table_intern(&breakdown->aliases, &aliases, sizeof(aliases),
						sizeof(aliases), &added);

	if (added)
		*interned = aliases;
	else
		aliases_put(&aliases);
	return interned;
}

static const struct aliases *aliases_of(struct breakdown *breakdown, const struct event *event)
{
	const struct likeness key = likeness_of(event);
	__auto_type slot = cache_slot(&breakdown->shortcuts->cache, &key);

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = intern_aliases(breakdown, event);
	}
	return slot->value;
}

void breakdown_add(struct breakdown *breakdown, const struct event *event,
		   const struct profile_entry *entry, u64 square)
{
	const struct cell_key key = {
		.entry = entry ?: profile_add(breakdown->unshown, event),
		.aliases = aliases_of(breakdown, event),
		.slot = cover(breakdown, event->time_ns),
	};

	add_to_cell(&breakdown->cells, key, (struct cell){ event->sample.weight, square });
}

static void note_loss(struct breakdown *breakdown, const struct event *event)
{
	struct loss_key key = { .cpu = event->cpu };

	if (!lost_ticks(&event->loss) && !event->loss.events)
		return;
	if (event->cpu != CPU_UNKNOWN)
		key.slot = cover(breakdown, event->time_ns);
	add_to_loss(&breakdown->losses, key, &event->loss);
}

static int breakdown_put(struct sink *sink, struct event *event)
{
	struct breakdown *breakdown = container_of(sink, struct breakdown, sink);
	struct profile *profile = breakdown->profile;

	if (event->type == EVENT_LOSS)
		note_loss(breakdown, event);
	if (event->type == EVENT_DELAY)
		cover(breakdown, event->time_ns);
	if (!charge_counts(&profile->options, event))
		return sink_put(&profile->sink, event);
	breakdown_add(breakdown, event, profile_add(profile, event), 0);
	return 0;
}

struct breakdown *breakdown_create(struct profile *profile, bool by_time)
{
	struct breakdown *breakdown = xmalloc(sizeof(*breakdown));
	const struct origin *origin = profile->origin;
	struct charge_options with_idle = profile->options;

	with_idle.idle = true;
	*breakdown = (struct breakdown){
		.sink.put = breakdown_put,
		.profile = profile,
		.slot_ns = by_time ? first_length_ns(origin) : 0,
		.first_slot = UINT64_MAX,
		.is_dated = origin->is_dated || origin->history,
		.unshown = profile_create(origin, &with_idle),
		.shortcuts = xcalloc(1, sizeof(*breakdown->shortcuts)),
	};
	/* With a day to spare, since a board without a clock starts in 1970. */
	if (breakdown->is_dated)
		breakdown->offset_ns = origin->start_unix_ns + NSEC_PER_DAY +
				       calendar_zone_ns(origin->start_unix_ns);
	return breakdown;
}

void breakdown_destroy(struct breakdown *breakdown)
{
	const struct aliases *aliases;

	table_for_each(aliases, &breakdown->aliases)
		aliases_put(aliases);
	table_clear(&breakdown->aliases);
	table_clear(&breakdown->cells);
	table_clear(&breakdown->losses);
	profile_destroy(breakdown->unshown);
	free(breakdown->shortcuts);
	free(breakdown);
}
