/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line, and the flags that commands share. */
#ifndef FPSTAT_CMD_ARGUMENTS_H
#define FPSTAT_CMD_ARGUMENTS_H

#include "cmd/command.h"
#include "cmd/flags.h"
#include "profile/group.h"
#include "source/live/device.h"
#include "cmd/until.h"
#include "stage/filter.h"

/* As they were typed. They are read once the inputs are known, so that a complaint can name theirs. */
struct time_range {
	const char *since, *until; /* NULL for no limit */
	u64 now_ns;
	u64 earlier_ns; /* the range is so much before what those say */
};

struct arguments {
	char **operands;
	int nr_operands;
	bool may_sample; /* the command does if there are no operands */

	struct device_options device; /* its labels are those that are needed of a file too */
	struct until_options until;
	bool binder, irqs;
	bool inlined;
	struct file_options file;
	struct time_range range;
	bool by_time; /* files weigh their samples in nanoseconds, whatever their rates */
	struct filter filter;
	struct charge_options charge;
};

/* Flags that commands list among their own. A @note follows the common help. */
#define FLAG(...) ((struct flag){ __VA_ARGS__ })
#define OUTPUT_FLAG(path, note) \
	FLAG("output", 'o', "FILE", "where to write" note, flag_string, path)
#define STANDARD_OUTPUT_FLAG(path) OUTPUT_FLAG(path, " (standard output)")
#define JSON_FLAG(json, note) FLAG("json", 0, NULL, "print JSON" note, flag_bool, json)
#define LIMIT_FLAG(limit, note) FLAG("limit", 'n', "N|all", "list so many" note, flag_limit, limit)
#define GROUP_FLAG(group, note) FLAG("group", 'g', "NAME", flag_group_help(note), flag_group, group)
#define STORED_GROUP_FLAG(group) GROUP_FLAG(group, "; all but cause are always stored")
#define WHY_FLAG(why) \
	FLAG("why", 0, NULL, "store what 'why' and 'locks' need, with user stacks", flag_bool, why)
#define BY_TOTAL_FLAG(by_total) \
	FLAG("by-total", 0, NULL, "sort by total share, not by self", flag_bool, by_total)
#define CHILDREN_FLAG(filter)                                                                \
	FLAG("children", 0, NULL, "with -p or a COMMAND: only that, and all that it starts", \
	     flag_bool, &(filter)->children)

#define CPU_HELP "only these CPUs"
/* For an operand that was hardly meant as a file. */
#define SAMPLING_ADVICE "a pid to sample goes after -p, and a command to run after --"

/* The filter of a label that has one. */
struct flag arguments_label_flag(struct filter *filter, enum label label);

/*
 * Fills in @arguments and the targets of the command's own @flags, which may be NULL. It ends the
 * program after --help, or with EXIT_USAGE after a mistake.
 */
void arguments_parse(struct arguments *arguments, const struct command *command,
		     const struct flag *flags, int argc, char **argv);

/* For a view that shows @group. Call it before the input is opened. */
static inline void arguments_need_group(struct arguments *arguments, enum group group)
{
	arguments->device.labels |= group_needs(group);
	arguments->charge.labels |= group_needs(group);
}

/* For one that can show any label, and so needs none. Likewise. */
static inline void arguments_keep_labels(struct arguments *arguments)
{
	arguments->charge.labels = ~0U;
}

/* For a view of delays, whose culprits are often programs. */
static inline void arguments_need_delays(struct arguments *arguments, enum delays delays)
{
	arguments->device.delays = delays;
	arguments->device.user = arguments->device.user ?: USER_STACKS_IF_POSSIBLE;
}

static inline bool arguments_want_pids(const struct arguments *arguments)
{
	return arguments->charge.labels & LABEL_BIT(LABEL_PID);
}

/* Makes the agent's default folder the first operand. There may be one other. */
void arguments_use_history(struct arguments *arguments);

/* The operand at @index, or NULL. */
static inline const char *arguments_operand(const struct arguments *arguments, int index)
{
	return index < arguments->nr_operands ? arguments->operands[index] : NULL;
}

#endif
