// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/profile.h"

#include "base/cache.h"
#include "base/text.h"

struct shortcut {
	struct profile_entry *entry;
	bool truncated, guessed;
};

/* Most samples repeat an earlier one, and find their entry here without a look at the frames. */
struct profile_shortcuts {
	CACHE(struct likeness, struct shortcut, 12) cache;
};

static const struct path *intern_path(struct profile *profile, const struct stack *stack)
{
	const struct path *path = NULL;

	for (u32 i = stack->depth; i--;)
		path = paths_intern(&profile->paths, path,
				    charge_function(&profile->options, stack->frames[i].symbol));
	return path;
}

/* Takes over the references of @labels. */
static struct profile_entry *intern_entry(struct profile *profile, struct profile_key *key,
					  const struct labels *labels)
{
	struct profile_entry *entry;
	bool added;

	key->labels = table_key(table_intern(&profile->labels, labels, sizeof(*labels), 0, &added));
	if (!added)
		labels_put(labels);
	entry = table_intern(&profile->keys, key, sizeof(*key), sizeof(*entry), &added);
	if (added) {
		entry->key = table_key(entry);
		*vector_add(&profile->entries) = entry;
	}
	return entry;
}

static struct profile_entry *entry_of(struct profile *profile, const struct event *event,
				      const struct stack *shown)
{
	u32 wanted = (profile->options.labels & profile->origin->labels) | LABEL_BIT(LABEL_TASK);
	struct labels labels = {};
	struct profile_key key;

	for_each_label(label)
		if (wanted & LABEL_BIT(label))
			labels.of[label] = charge_label(&profile->options, event, label);
	memset(&key, 0, sizeof(key));
	key.path = intern_path(profile, shown);
	key.cpu = profile->options.merge_cpus ? CPU_UNKNOWN : event->cpu;
	key.context = event->sample.context;
	key.masked = event->sample.flags & SAMPLE_MASKED;
	return intern_entry(profile, &key, &labels);
}

/* A program that is gone has no stack to miss. */
static bool has_marker(const struct stack *stack, const char *prefix)
{
	for (u32 i = 0; i < stack->depth; i++) {
		const struct symbol *symbol = stack->frames[i].symbol;

		if (symbol->kind == SYMBOL_MARKER && text_starts_with(symbol->name, prefix) &&
		    strcmp(symbol->name, MARKER_GONE))
			return true;
	}
	return false;
}

static __noinline struct shortcut make_shortcut(struct profile *profile, const struct event *event)
{
	struct frame markers[2];
	struct stack shown = charge_frames(&profile->options, &event->sample, markers);

	return (struct shortcut){
		.entry = entry_of(profile, event, &shown),
		.truncated = has_marker(&shown, MARKER_TRUNCATED),
		.guessed = has_marker(&shown, MARKER_GAP),
	};
}

static const struct shortcut *find_shortcut(struct profile *profile, const struct event *event)
{
	const struct likeness key = likeness_of(event);
	__auto_type slot = cache_slot(&profile->shortcuts->cache, &key);

	if (!cache_holds(slot, &key)) {
		slot->key = key;
		slot->value = make_shortcut(profile, event);
	}
	return &slot->value;
}

static void totals_add(struct profile_totals *totals, const struct sample *sample)
{
	totals->weight += sample->weight;
	totals->by_context[sample->context] += sample->weight;
	if (sample->flags & SAMPLE_MASKED)
		totals->masked += sample->weight;
}

struct profile_entry *profile_add(struct profile *profile, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const struct shortcut *shortcut;

	if (event->time_ns < profile->first_ns || !profile->totals.weight)
		profile->first_ns = event->time_ns;
	profile->last_ns = max(profile->last_ns, event->time_ns);

	profile->count++;
	totals_add(&profile->totals, sample);
	if (unlikely(event->cpu >= profile->cpus.count) && event->cpu != CPU_UNKNOWN) {
		vector_reserve(&profile->cpus, event->cpu + 1);
		profile->cpus.count = event->cpu + 1;
	}
	if (event->cpu != CPU_UNKNOWN)
		totals_add(&profile->cpus.items[event->cpu], sample);
	if (!charge_shows(&profile->options, sample->context))
		return NULL;

	shortcut = find_shortcut(profile, event);
	shortcut->entry->weight += sample->weight;
	profile->shown += sample->weight;
	if (shortcut->truncated)
		profile->truncated += sample->weight;
	if (shortcut->guessed)
		profile->guessed += sample->weight;
	return shortcut->entry;
}

static int profile_put(struct sink *sink, struct event *event)
{
	struct profile *profile = container_of(sink, struct profile, sink);

	if (charge_counts(&profile->options, event))
		profile_add(profile, event);
	else if (event->type == EVENT_LOSS)
		loss_add(&profile->loss, &event->loss);
	return 0;
}

struct profile *profile_create(const struct origin *origin, const struct charge_options *options)
{
	struct profile *profile = xmalloc(sizeof(*profile));

	*profile = (struct profile){
		.sink.put = profile_put,
		.origin = origin,
		.options = *options,
		.unit = options->off_cpu ? UNIT_NANOSECONDS : origin->unit,
		.shortcuts = xcalloc(1, sizeof(*profile->shortcuts)),
	};
	return profile;
}

static void drop_entries(struct profile *profile)
{
	const void *value;

	table_for_each(value, &profile->labels)
		labels_put(table_key(value));
	table_clear(&profile->labels);
	table_clear(&profile->keys);
	free(profile->entries.items);
}

void profile_destroy(struct profile *profile)
{
	drop_entries(profile);
	paths_clear(&profile->paths);
	free(profile->cpus.items);
	free(profile->shortcuts);
	free(profile);
}

static int by_falling_weight(const void *a, const void *b)
{
	return compare(**(u64 *const *)b, **(u64 *const *)a);
}

/* Fills @weights, by value, with 0 for all but the heaviest. */
static void weigh_values(const struct profile *profile, enum label label, struct table *weights)
{
	VECTOR(u64 *) ranked = {};

	vector_for_each(entry, &profile->entries) {
		const struct value *value = (*entry)->key->labels->of[label];
		bool added;
		u64 *weight = table_intern(weights, &value, sizeof(value), sizeof(*weight), &added);

		*weight += (*entry)->weight;
		if (added)
			*vector_add(&ranked) = weight;
	}
	vector_sort(&ranked, by_falling_weight);
	for (size_t i = PROFILE_KEPT_VALUES; i < ranked.count; i++)
		*ranked.items[i] = 0;
	free(ranked.items);
}

static void add_thinned(struct profile *profile, const struct profile_entry *entry,
			const struct table weights[LABEL_COUNT])
{
	struct labels labels;
	struct profile_key key;

	memcpy(&key, entry->key, sizeof(key));
	for_each_label(label) {
		const struct value *value = key.labels->of[label];
		const u64 *weight = table_find(&weights[label], &value, sizeof(value));

		labels.of[label] =
			*weight || !value ? value_get(value) : value_get_text(MARKER_OTHERS);
	}
	intern_entry(profile, &key, &labels)->weight += entry->weight;
}

void profile_thin(struct profile *profile)
{
	struct table weights[LABEL_COUNT] = {};
	struct profile old = *profile;

	if (profile->labels.count < 4 * PROFILE_KEPT_VALUES)
		return;
	for_each_label(label)
		weigh_values(profile, label, &weights[label]);

	profile->labels = profile->keys = (struct table){};
	profile->entries = (typeof(profile->entries)){};
	cache_clear(&profile->shortcuts->cache);
	vector_for_each(entry, &old.entries)
		add_thinned(profile, *entry, weights);

	drop_entries(&old);
	for_each_label(label)
		table_clear(&weights[label]);
}
