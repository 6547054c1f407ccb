/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to sort a profile's entries into named groups. */
#ifndef FPSTAT_PROFILE_GROUP_H
#define FPSTAT_PROFILE_GROUP_H

#include "profile/profile.h"

enum group {
	GROUP_FUNCTION,
	GROUP_MODULE,
	GROUP_TASK,
	GROUP_CPU,
	GROUP_CONTEXT,
	GROUP_SYSCALL,
	GROUP_SOFTIRQ,
	GROUP_WORK, /* each label but the task follows */
	GROUP_COUNT = GROUP_WORK + LABEL_COUNT
};

#define GROUP_BIT(group) (1U << (group))

static inline enum group group_of_label(enum label label)
{
	return label == LABEL_TASK ? GROUP_TASK : GROUP_WORK + label;
}

/* LABEL_COUNT for a group that is no label. */
static inline enum label group_label(enum group group)
{
	if (group == GROUP_TASK)
		return LABEL_TASK;
	return group > GROUP_WORK ? group - GROUP_WORK : LABEL_COUNT;
}

/* Its LABEL_BIT(), or 0 if no source needs to provide it. */
static inline u32 group_needs(enum group group)
{
	return group > GROUP_WORK ? LABEL_BIT(group_label(group)) : 0;
}

struct group_kind {
	const char *name;  /* as the command line and JSON spell it */
	const char *title; /* if the page has a plainer word for a row */
	bool filters;	   /* a flag keeps the samples of one member, and so the page can too */
	bool nests;	   /* a filter for "a" takes in "a/b" */
};

struct group_kind group_kind(enum group group);

static inline const char *group_name(enum group group)
{
	return group_kind(group).name;
}

/* One function, or one member of another group. All zeroes is the whole profile. */
struct subject {
	enum group group;
	const char *name;		 /* interned, or the value's */
	const struct function *function; /* for GROUP_FUNCTION, where two may share a name */
	const struct value *value;	 /* for a label; it lasts as long as its profile */
	const struct function *member;	 /* for GROUP_MODULE: any one of its functions, or NULL */
};

/* What an entry belongs to. Function and module are those of the innermost frame. */
struct subject subject_of_key(enum group group, const struct profile_key *key);

/* For the group of a label. @value may be NULL. */
struct subject subject_of_value(enum group group, const struct value *value);

/* A marker, such as "[user]", stands for itself. */
struct subject subject_of_module(const struct function *function);

static const struct subject subject_all;

static inline struct subject subject_of_function(const struct function *function)
{
	return (struct subject){ .name = function->name, .function = function };
}

static inline bool subject_equal(const struct subject *a, const struct subject *b)
{
	return a->group == b->group && a->name == b->name && a->function == b->function;
}

/* Within one group, equal subjects and no others have the same identity. */
static inline const void *subject_identity(const struct subject *subject)
{
	return (const void *)subject->function ?: subject->name;
}

/* Its name as tables and graphs show it. The caller frees it. */
char *subject_brief(const struct subject *subject);

/* Whether a shell pattern, or a name as it stands, matches. A clone suffix may be left on. */
bool subject_matches(const struct subject *subject, const char *pattern);

/* For qsort(): an order that does not depend on the order of the samples. */
int subject_compare(const struct subject *a, const struct subject *b);

/* Whether the entry belongs to @subject. A function or module may be anywhere in its stack. */
bool subject_covers(const struct subject *subject, const struct profile_key *key);

#endif
