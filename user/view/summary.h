/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every view says about a profile as a whole, and how it prints a weight. */
#ifndef FPSTAT_VIEW_SUMMARY_H
#define FPSTAT_VIEW_SUMMARY_H

#include "base/json.h"
#include "base/units.h"
#include "profile/profile.h"

/* For a column: "1234", or "1.25ms". */
struct formatted format_weight(enum unit unit, u64 weight);
/* What heads that column: "samples", "instructions" or "time". */
const char *unit_heading(enum unit unit);
/* For a sentence: "1234 samples", or "1.25ms". The caller frees it. */
char *describe_weight(enum unit unit, u64 weight);

/* Whether lost ticks are a loss to this profile. To one of waits, only other records are. */
bool summary_counts_ticks(const struct profile *profile);

/* Each of these is one line of clean text, without a newline, which the caller frees. */

/* "profile.fps: 19940 samples in 5.00s at 997 Hz on 4 CPUs" */
char *summary_source(const struct profile *profile);
/* "lost 0.25% (50 ring full, 0 missed, 0 throttled); stacks 0.10% truncated" */
char *summary_losses(const struct profile *profile);
/* "Linux 6.12.47 on Raspberry Pi 5 Model B"; NULL if the source does not tell. */
char *summary_system(const struct profile *profile);

/* "No frame records, so callers are missing: rg in 42.0% of stacks."; NULL if there are few. */
char *summary_gaps(const struct profile *profile);
/* The line that follows it. */
#define GAPS_ADVICE "Build with -fno-omit-frame-pointer, or for Rust -C force-frame-pointers=yes."

/* Each of these is a sentence, not to be freed, or NULL if there is no such thing to tell of. */
const char *summary_loss_advice(const struct profile *profile);
const char *summary_storm(const struct profile *profile);
const char *summary_unexplained(const struct profile *profile);

/* Prints those lines, each after @prefix. */
void summary_print(FILE *out, const struct profile *profile, const char *prefix);
/* Adds the same facts to @object, under the keys that docs/usage.md lists. */
void summary_add_json(struct json_object *object, const struct profile *profile);
/* Adds "total", "masked" and "contexts". */
void summary_add_totals(struct json_object *object, const struct profile_totals *totals);

#endif
