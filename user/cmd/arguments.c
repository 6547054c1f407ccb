// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/arguments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "base/text.h"
#include "history/folder.h"

static int flag_cpus(void *target, const char *value)
{
	return cpus_parse(value, target);
}

static int flag_user(void *target, const char *value)
{
	*(enum user_stacks *)target = USER_STACKS_ON;
	return 0;
}

static int flag_pids(void *target, const char *value)
{
	struct filter *filter = target;
	char *copy __free = xstrdup(value);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		u64 pid;

		if (filter->pids.count == ARRAY_SIZE(filter->pids.items))
			return fail("the limit is %zu pids", filter->pids.count);
		if (parse_number(item, 0, INT32_MAX, &pid))
			return -1;
		filter->pids.items[filter->pids.count++] = pid;
	}
	return 0;
}

/* Returns 0 after a fail(). The tables' headings are names too. */
static u32 context_bit(const char *name)
{
	int context;

	if (!strcmp(name, "masked"))
		return FILTER_MASKED;
	if (!strcmp(name, "kernel"))
		return 1U << CONTEXT_TASK;
	context = flag_choose(name, context_names, CONTEXT_COUNT);
	return context < 0 ? 0 : 1U << context;
}

static int flag_contexts(void *target, const char *value)
{
	char *copy __free = xstrdup(value);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		u32 bit = context_bit(item);

		if (!bit)
			return -1;
		*(u32 *)target |= bit;
	}
	return 0;
}

/* modprobe takes "snd-usb-audio" for what the kernel calls "snd_usb_audio". */
static int flag_module(void *target, const char *value)
{
	char *name __free = xstrdup(value);
	bool is_literal = strchr(name, '[') || text_starts_with(name, PROGRAM_PREFIX);

	for (char *dash; !is_literal && (dash = strchr(name, '-'));)
		*dash = '_';
	*(const char **)target = text_intern(name);
	return 0;
}

static int flag_time_range(void *target, const char *value)
{
	struct filter *filter = target;
	char *from __free = xstrdup(value);
	char *to = strchr(from, ',');

	if (!to)
		return fail("'%s' is not a range; write FROM,TO, and leave out either if you like",
			    value);
	*to++ = '\0';
	if ((*from && parse_duration(from, &filter->from_ns)) ||
	    (*to && parse_duration(to, &filter->to_ns)))
		return -1;
	return *to && filter->to_ns <= filter->from_ns ? fail("'%s' is empty", value) : 0;
}

static _Noreturn void exit_with_usage(const struct command *command)
{
	notice("%s; see 'fpstat %s --help'", error_message(), command->name);
	exit(EXIT_USAGE);
}

static _Noreturn void exit_with_help(const struct command *command, const struct flag_group *groups,
				     size_t nr_groups)
{
	printf("Usage: fpstat %s [OPTIONS]%s%s%s\n%s\n", command->name,
	       command->operands ? " " : "", command->operands ?: "",
	       command->takes & TAKES_SAMPLING ? " [-- COMMAND...]" : "", command->summary);
	flags_print_help(groups, nr_groups, command->unlisted);
	if (!fflush(stdout) && !ferror(stdout))
		exit(EXIT_SUCCESS);
	notice("cannot write standard output: %s", strerror(errno));
	exit(EXIT_FAILURE);
}

/* Sets "-- COMMAND..." aside, and returns how many words stand before it. */
static int split_off_command(struct arguments *arguments, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			arguments->until.command = argv[i + 1] ? &argv[i + 1] : NULL;
			return i;
		}
	}
	return argc;
}

void arguments_use_history(struct arguments *arguments)
{
	static char *operands[] = { HISTORY_DEFAULT_DIR, NULL };

	operands[1] = arguments->nr_operands ? arguments->operands[0] : NULL;
	arguments->operands = operands;
	arguments->nr_operands++;
}

static int check_operands(const struct arguments *arguments, const struct command *command)
{
	if (!arguments->nr_operands && command->min_operands && command->takes & TAKES_FILTERS)
		return fail(
			"%s needs a FILE, such as the profile.fps that 'sudo fpstat record' makes",
			command->name);
	if (arguments->nr_operands < command->min_operands)
		return fail("%s needs %s", command->name, command->operands);
	if (arguments->nr_operands > command->max_operands)
		return fail("did not expect '%s'%s", arguments->operands[command->max_operands],
			    arguments->may_sample ? "; " SAMPLING_ADVICE : "");
	if (arguments->filter.children && !arguments->filter.pids.count &&
	    !arguments->until.command)
		return fail("--children needs -p PID%s",
			    command->takes & TAKES_SAMPLING ? " or a COMMAND" : "");
	return 0;
}

struct flag arguments_label_flag(struct filter *filter, enum label label)
{
	const struct label_kind *kind = &label_kinds[label];

	return FLAG(kind->name, kind->letter, "PATTERN", kind->filter_help, flag_string,
		    &filter->labels[label]);
}

static void list_label_flags(struct flag *flags, struct filter *filter, bool only_tasks_own)
{
	for_each_label(label)
		if (label_kinds[label].filter_help &&
		    (label_kinds[label].is_tasks_own || !only_tasks_own))
			*flags++ = arguments_label_flag(filter, label);
}

void arguments_parse(struct arguments *arguments, const struct command *command,
		     const struct flag *flags, int argc, char **argv)
{
	struct device_options *device = &arguments->device;
	struct charge_options *charge = &arguments->charge;
	struct file_options *file = &arguments->file;
	struct filter *filter = &arguments->filter;
	bool help = false;
	const struct flag general[] = { { "help", 'h', NULL, "show this text", flag_bool, &help },
					{} };
	const struct flag sampling[] = {
		{ "freq", 'F', "HZ",
		  "samples a second on each CPU (the module's, 997; in agent, 19)", flag_count,
		  &device->hz },
		{ "duration", 'd', "TIME", "stop after so long, as in 10 (seconds), 500ms or 2m",
		  flag_duration, &arguments->until.duration_ns },
		{ "user", 0, NULL,
		  "follow stacks into programs, as the live screen, why and agent do", flag_user,
		  &device->user },
		{ "depth", 0, "N",
		  "words in a stack at most, about one a frame (the module's, 127)", flag_count,
		  &device->depth },
		{ "buffer-kb", 0, "N", "size of each CPU's ring", flag_count, &device->buffer_kb },
		{ "irqs", 0, NULL, NULL, flag_bool, &arguments->irqs },
		{ "min-wait", 0, "TIME", "with --off-cpu, leave out shorter waits (100us)",
		  flag_duration, &device->min_wait_ns },
		{ "binder", 0, NULL, "follow Binder calls too", flag_bool, &arguments->binder },
		{ "all-cpus", 'a', NULL, NULL, flag_refuse,
		  "every CPU is always sampled, with stacks, so leave out perf's -a and -g" },
		{}
	};
	const struct flag scope[] = {
		{ "cpu", 'C', "CPUS", CPU_HELP "; a list such as 0,2-3", flag_cpus, &filter->cpus },
		{ "pid", 'p', "PID,...", "only these processes or threads", flag_pids, filter },
		{ "tid", 't', "TID", NULL, flag_refuse, "use -p, which takes threads too" },
		{ "off-cpu", 0, NULL, "where tasks wait, and for how long", flag_bool,
		  &charge->off_cpu },
		{}
	};
	const struct flag threads[] = {
		CHILDREN_FLAG(filter),
		{ "thread", 0, "TID|PATTERN", NULL, flag_refuse,
		  "that is for record's triggers; use -p TID or --task PATTERN" },
		{ "time", 0, "FROM,TO", "only these seconds since the start", flag_time_range,
		  filter },
		{}
	};
	const struct flag range[] = {
		{ "since", 0, "WHEN", "only from then on: '2027-03-01 03:00', 03:00, yesterday, 2h",
		  flag_string, &arguments->range.since },
		{ "until", 0, "WHEN", "only before then", flag_string, &arguments->range.until },
		{}
	};
	const struct flag filters[] = {
		{ "function", 0, "PATTERN", "only stacks that hold such a function", flag_string,
		  &filter->function },
		{ "module", 0, "PATTERN",
		  "only stacks with code of such a kernel module, or user:PROGRAM", flag_module,
		  &filter->module },
		{ "context", 0, "NAME,...",
		  "only user, task, softirq, hardirq, idle, guest, masked, unexplained or unknown time; for waits: sleeping, uninterruptible or runnable",
		  flag_contexts, &filter->contexts },
		{ "input", 'i', "FILE", NULL, flag_refuse, "name the file without it" },
		{}
	};
	const struct flag stacks[] = {
		{ "idle", 0, NULL, "show idle stacks too", flag_bool, &charge->idle },
		{ "clones", 0, NULL, "keep .isra, .part and other clones apart", flag_bool,
		  &charge->clones },
		{ "inline", 0, NULL, "add inlined functions, where there is debug information",
		  flag_bool, &arguments->inlined },
		{ "threads", 0, NULL, "keep each CPU's kernel threads apart", flag_bool,
		  &charge->threads },
		{ "interrupted", 0, NULL, "show softirqs under the task they interrupted",
		  flag_bool, &charge->interrupted },
		{}
	};
	const struct flag files[] = {
		{ "event", 'e', "NAME", "which event of perf text, or map of bpftrace (the first)",
		  flag_string, &file->event },
		{ "symfs", 0, "DIR", "where the recorded programs and debug files are", flag_string,
		  &file->symfs },
		{ "kallsyms", 0, "FILE", "names for a trace's kernel code", flag_string,
		  &file->kallsyms },
		{}
	};
	struct flag labels[LABEL_COUNT + 1] = {};
	u32 takes = command->takes;
	const struct flag_group groups[] = {
		{ "Options", general },
		{ NULL, flags },
		{ "Sampling", takes & TAKES_SAMPLING ? sampling : NULL },
		{ "What counts", takes & (TAKES_SAMPLING | TAKES_FILTERS) ? scope : NULL },
		{ NULL, takes & (TAKES_FILTERS | TAKES_THREADS) ? labels : NULL },
		{ NULL, takes & (TAKES_FILTERS | TAKES_THREADS) ? threads : NULL },
		{ NULL, takes & TAKES_FILTERS ? filters : NULL },
		{ "When (with no FILE, in the agent's history)",
		  takes & TAKES_RANGE ? range : NULL },
		{ "Stacks", takes & TAKES_FILTERS ? stacks : NULL },
		{ "Files", takes & TAKES_FILES ? files : NULL },
	};
	int first_operand;

	*arguments = (struct arguments){ .range.now_ns = calendar_now_ns(),
					 .may_sample = takes & TAKES_SAMPLING };
	list_label_flags(labels, filter, takes & TAKES_THREADS);
	if (takes & TAKES_SAMPLING)
		argc = split_off_command(arguments, argc, argv);
	first_operand = flags_parse(groups, ARRAY_SIZE(groups), argc, argv);
	if (first_operand < 0)
		exit_with_usage(command);
	if (help)
		exit_with_help(command, groups, ARRAY_SIZE(groups));

	arguments->operands = argv + first_operand;
	arguments->nr_operands = argc - first_operand;
	if ((arguments->range.since || arguments->range.until) &&
	    arguments->nr_operands == max(command->min_operands, 1) - 1)
		arguments_use_history(arguments);
	if (check_operands(arguments, command))
		exit_with_usage(command);
	/* Only a trace opens it, but it was given as an input. */
	if (file->kallsyms)
		output_protect_path(file->kallsyms, "an input");
	device->cpus = filter->cpus;
	device->waits = charge->off_cpu;
	device->labels = filter_labels(filter);
}
