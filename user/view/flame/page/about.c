// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page is told of the profile as a whole. */
#include "base/append.h"
#include "base/calendar.h"
#include "view/flame/page/parts.h"
#include "view/summary.h"

static void add_groups(struct json_object *about, u32 groups)
{
	struct json_object *list = json_add_array(about, "groups");

	for (enum group group = 0; group < GROUP_COUNT; group++) {
		struct group_kind kind = group_kind(group);
		struct json_object *item;

		if (!(groups & GROUP_BIT(group)))
			continue;
		item = json_append_object(list);
		json_add_string(item, "name", kind.name);
		json_add_string(item, "title", kind.title ?: kind.name);
		json_add_bool(item, "filters", kind.filters);
		json_add_bool(item, "nests", kind.nests);
	}
}

static void add_shades(struct json_object *about)
{
	struct json_object *list = json_add_array(about, "shades");

	for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
		struct json_object *item = json_append_object(list);

		json_add_string(item, "label", shades[shade].label);
		json_add_count(item, "colour", shades[shade].colour);
	}
}

/* As --since or --time would take it. The caller frees it. */
static char *describe_edge(const struct breakdown *breakdown, u64 slot)
{
	u64 time_ns = breakdown_slot_start(breakdown, slot);
	char *text;

	if (!breakdown->is_dated)
		return xasprintf("%.13gs", (double)time_ns / NSEC_PER_SEC);
	text = xstrdup(format_time(TIME_IN_FULL, time_ns).text);
	if (breakdown->slot_ns < NSEC_PER_SEC)
		append(&text, ".%03u", (u32)(time_ns % NSEC_PER_SEC / NSEC_PER_MSEC));
	return text;
}

/* What a CPU's row holds in a slot if it was never idle. 0 if there is no such limit. */
static double slot_capacity(const struct breakdown *breakdown)
{
	const struct profile *profile = breakdown->profile;

	if (profile->unit == UNIT_SAMPLES)
		return (double)breakdown->slot_ns * profile->origin->hz / NSEC_PER_SEC;
	/* Ticks of several rates count as time. */
	return summary_counts_ticks(profile) ? breakdown->slot_ns : 0;
}

static void add_strip(struct json_object *about, const struct breakdown *breakdown)
{
	u64 start_ns = breakdown->profile->origin->start_unix_ns;
	struct json_object *strip = json_add_object(about, "strip");
	struct json_object *edges = json_add_array(strip, "edges");

	json_add_count(strip, "firstSlot", breakdown->first_slot);
	json_add_count(strip, "slotNs", breakdown->slot_ns);
	json_add_real(strip, "capacity", slot_capacity(breakdown));
	json_add_bool(strip, "isDated", breakdown->is_dated);
	if (breakdown->is_dated)
		json_add_string(strip, "zone", format_time("%Z", start_ns).text);
	else if (start_ns)
		json_add_string(strip, "start", format_time(TIME_IN_FULL, start_ns).text);
	for (u64 slot = breakdown->first_slot; slot <= breakdown->last_slot + 1; slot++) {
		char *edge __free = describe_edge(breakdown, slot);

		json_object_array_add(edges, json_object_new_string(edge));
	}
}

static int by_cpu_and_slot(const void *first, const void *second)
{
	const struct loss_key *a = table_key(*(void *const *)first);
	const struct loss_key *b = table_key(*(void *const *)second);

	return compare(a->cpu, b->cpu) ?: compare(a->slot, b->slot);
}

static void add_losses(struct json_object *about, const struct breakdown *breakdown)
{
	struct json_object *list = json_add_array(about, "losses");
	VECTOR(const struct loss *) losses = {};
	const struct loss *each;

	table_for_each(each, &breakdown->losses)
		*vector_add(&losses) = each;
	vector_sort(&losses, by_cpu_and_slot);
	vector_for_each(loss, &losses) {
		const struct loss_key *key = table_key(*loss);
		struct json_object *item = json_append_object(list);

		if (key->cpu != CPU_UNKNOWN) {
			json_add_count(item, "cpu", key->cpu);
			json_add_count(item, "slot", key->slot - breakdown->first_slot);
		}
		json_add_count(item, "ticks",
			       summary_counts_ticks(breakdown->profile) ? lost_ticks(*loss) : 0);
		json_add_count(item, "records", (*loss)->events);
	}
	free(losses.items);
}

static void add_exact(struct json_object *object, const char *key, double value)
{
	json_object_object_add(object, key, json_object_new_double(value));
}

static void add_comparison(struct json_object *about, const struct comparison *comparison)
{
	struct json_object *object = json_add_object(about, "comparison");
	struct json_object *sides = json_add_array(object, "sides");
	u64 first_total = comparison->sides[BEFORE]->profile->totals.weight;

	json_add_bool(object, "isAbsolute", comparison->options.absolute);
	json_add_bool(object, "canJudge", comparison_can_judge(comparison));
	json_add_real(object, "risk", COMPARISON_RISK);
	for (enum when when = BEFORE; when <= AFTER; when++) {
		const struct side *side = comparison->sides[when];
		struct json_object *item = json_append_object(sides);

		json_add_string(item, "unit", unit_heading(side->profile->unit));
		add_exact(item, "sampleWeight", side_sample_weight(side));
		add_exact(item, "squaresScale", side->squares_scale);
		add_exact(item, "wholeInFirst", comparison_whole(comparison, when) / first_total);
	}
}

static void add_basics(struct json_object *about, const struct flame *flame,
		       const struct caption *caption)
{
	struct json_object *lines = json_add_array(about, "caption");

	json_add_string(about, "title", flame->title);
	json_add_string(about, "unit", unit_heading(flame->profile->unit));
	json_add_bool(about, "isOfWaits", flame->profile->options.off_cpu);
	json_add_bool(about, "isInverted", flame->inverted);
	json_add_string(about, "group", group_name(flame->root));
	for (size_t i = 0; i < caption->count; i++)
		json_object_array_add(lines, json_object_new_string(caption->lines[i]));
}

void page_add_about(struct json_object *about, const struct flame *flame,
		    const struct caption *caption)
{
	add_basics(about, flame, caption);
	add_groups(about, flame->groups);
	add_shades(about);
	add_strip(about, flame->breakdown);
	add_losses(about, flame->breakdown);
	if (flame->comparison)
		add_comparison(about, flame->comparison);
}
