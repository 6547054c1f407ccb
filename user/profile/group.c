// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/group.h"

#include "base/text.h"

struct group_kind group_kind(enum group group)
{
	static const struct group_kind kinds[GROUP_COUNT] = {
		[GROUP_FUNCTION] = { "function" },
		[GROUP_MODULE] = { "module" },
		[GROUP_CPU] = { "cpu", .filters = true },
		[GROUP_CONTEXT] = { "context", .filters = true },
		[GROUP_SYSCALL] = { "syscall" },
		[GROUP_SOFTIRQ] = { "softirq" },
		[GROUP_WORK] = { "work" },
	};
	const struct label_kind *label;

	if (kinds[group].name)
		return kinds[group];
	label = &label_kinds[group_label(group)];
	return (struct group_kind){ label->name, label->title, .filters = true,
				    .nests = label->nests };
}

/* What open_softirq() is given, under the names that /proc/softirqs uses. */
static const struct {
	const char *handler;
	const char *kind;
} softirqs[] = {
	{ "tasklet_hi_action", "HI" },
	{ "run_timer_softirq", "TIMER" },
	{ "net_tx_action", "NET_TX" },
	{ "net_rx_action", "NET_RX" },
	{ "blk_done_softirq", "BLOCK" },
	{ "irq_poll_softirq", "IRQ_POLL" },
	{ "tasklet_action", "TASKLET" },
	{ "run_rebalance_domains", "SCHED" },
	{ "sched_balance_softirq", "SCHED" },
	{ "hrtimer_run_softirq", "HRTIMER" },
	{ "rcu_core_si", "RCU" },
};

/* The function that the innermost frame of @role called, or that frame's own if it called none. */
static const char *dispatched_by(const struct path *path, enum function_role role)
{
	for (const struct path *callee = NULL; path; path = path->caller) {
		if (path->function->role == role)
			return (callee ?: path)->function->name;
		if (!path->function->is_inlined)
			callee = path;
	}
	return NULL;
}

static const char *softirq_kind(const struct path *path)
{
	const char *handler = dispatched_by(path, ROLE_SOFTIRQ);

	for (size_t i = 0; handler && i < ARRAY_SIZE(softirqs); i++)
		if (!strcmp(handler, softirqs[i].handler))
			return softirqs[i].kind;
	return handler;
}

static const char *syscall_name(const struct path *path)
{
	for (; path; path = path->caller)
		if (path->function->role == ROLE_SYSCALL)
			return strstr(path->function->name, "sys_") + strlen("sys_");
	return NULL;
}

static struct subject subject_named(enum group group, const char *name)
{
	return (struct subject){ .group = group,
				 .name = text_intern(name && *name ? name : MARKER_NONE) };
}

static struct subject subject_of_cpu(u16 cpu)
{
	char name[16];

	snprintf(name, sizeof(name), "cpu%u", cpu);
	return subject_named(GROUP_CPU, cpu == CPU_UNKNOWN ? NULL : name);
}

struct subject subject_of_value(enum group group, const struct value *value)
{
	if (!value)
		return subject_named(group, NULL);
	return (struct subject){ .group = group, .name = value->name, .value = value };
}

struct subject subject_of_module(const struct function *function)
{
	if (*function->module)
		return (struct subject){ .group = GROUP_MODULE,
					 .name = function->label,
					 .member = function };
	return subject_named(GROUP_MODULE, function->kind == SYMBOL_MARKER ? function->name : NULL);
}

struct subject subject_of_key(enum group group, const struct profile_key *key)
{
	switch (group) {
	case GROUP_FUNCTION:
		return subject_of_function(key->path->function);
	case GROUP_MODULE:
		return subject_of_module(key->path->function);
	case GROUP_CPU:
		return subject_of_cpu(key->cpu);
	case GROUP_CONTEXT:
		return subject_named(group, context_names[key->context]);
	case GROUP_SYSCALL:
		return subject_named(group, syscall_name(key->path));
	case GROUP_SOFTIRQ:
		return subject_named(group, softirq_kind(key->path));
	case GROUP_WORK:
		return subject_named(group, dispatched_by(key->path, ROLE_WORKER));
	default:
		return subject_of_value(group, key->labels->of[group_label(group)]);
	}
}

char *subject_brief(const struct subject *subject)
{
	if (subject->value)
		return label_brief(group_label(subject->group), subject->value);
	return xstrdup(subject->name);
}

bool subject_matches(const struct subject *subject, const char *pattern)
{
	size_t length = symbol_base_length(pattern);

	return name_matches(subject->name, pattern) ||
	       (subject->function && function_matches(subject->function, pattern)) ||
	       (subject->value &&
		label_matches(group_label(subject->group), subject->value, pattern)) ||
	       (!strncmp(pattern, subject->name, length) && !subject->name[length]);
}

static const char *module_of(const struct subject *subject)
{
	return subject->function ? subject->function->label : "";
}

int subject_compare(const struct subject *a, const struct subject *b)
{
	if (subject_equal(a, b))
		return 0;
	return strverscmp(a->name, b->name) ?: strcmp(module_of(a), module_of(b));
}

bool subject_covers(const struct subject *subject, const struct profile_key *key)
{
	if (!subject->name)
		return true;
	if (subject->group != GROUP_FUNCTION && subject->group != GROUP_MODULE)
		return subject_of_key(subject->group, key).name == subject->name;

	for (const struct path *path = key->path; path; path = path->caller)
		if (subject->function ? path->function == subject->function :
					subject_of_module(path->function).name == subject->name)
			return true;
	return false;
}
