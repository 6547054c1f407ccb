/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one model behind the views: weight, summed for each distinct path, labels, CPU and context. */
#ifndef FPSTAT_PROFILE_PROFILE_H
#define FPSTAT_PROFILE_PROFILE_H

#include "base/memory.h"
#include "base/table.h"
#include "event/charge.h"
#include "event/origin.h"
#include "profile/path.h"

struct profile_key {
	const struct path *path;     /* never NULL */
	const struct labels *labels; /* from charge_label(): the task, and those of the options */
	u16 cpu;
	u8 context;
	bool masked; /* views that draw stacks put MARKER_MASKED inside the innermost frame */
};

/* "" if the source has no tasks. */
static inline const char *profile_key_task(const struct profile_key *key)
{
	return key->labels->of[LABEL_TASK] ? key->labels->of[LABEL_TASK]->name : "";
}

struct profile_entry {
	const struct profile_key *key;
	u64 weight;
	u64 squares; /* of its samples' weights, if a side of a comparison has added them up */
};

/* Unlike the entries, these always include idle samples. */
struct profile_totals {
	u64 weight;
	u64 by_context[CONTEXT_COUNT];
	u64 masked;
};

struct profile {
	struct sink sink;
	const struct origin *origin;
	struct charge_options options;
	enum unit unit; /* of every weight */

	VECTOR(struct profile_entry *) entries; /* in order of appearance */
	struct profile_totals totals;
	VECTOR(struct profile_totals) cpus; /* by number; a CPU that was not seen has no weight */
	u64 count;     /* of the events that were added, whatever their weights */
	u64 shown;     /* weight of the entries */
	u64 truncated; /* of those whose stacks were cut short */
	u64 guessed;   /* of those with a gap */
	struct loss loss;
	u64 first_ns, last_ns; /* of the events seen */

	/* private */
	struct paths paths;
	struct table labels, keys;
	struct profile_shortcuts *shortcuts;
};

/* @origin must outlive the profile. */
struct profile *profile_create(const struct origin *origin, const struct charge_options *options);
void profile_destroy(struct profile *profile);
DEFINE_SCOPED(struct profile *, profile_destroy)

/*
 * Keeps a profile that grows for days from growing with the names that come and go. Once there are
 * thousands, all but the PROFILE_KEPT_VALUES heaviest of each label become MARKER_OTHERS. Entries
 * and keys then move.
 */
#define PROFILE_KEPT_VALUES 512
void profile_thin(struct profile *profile);

/*
 * Counts a sample or wait for which charge_counts() holds, as the sink does. Returns its entry, or
 * NULL if it is not shown.
 */
struct profile_entry *profile_add(struct profile *profile, const struct event *event);

#endif
