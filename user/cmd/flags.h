/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One table for each command drives both its parsing and its help. */
#ifndef FPSTAT_CMD_FLAGS_H
#define FPSTAT_CMD_FLAGS_H

#include "base/types.h"

/*
 * A name and a letter mean the same in every command. So does the help, up to its first ";" or "(":
 * what follows is the command's own, such as its default.
 */
struct flag {
	const char *name;	/* without the dashes; NULL ends a table */
	char letter;		/* or 0 */
	const char *value_name; /* NULL if it takes no value */
	const char *help;	/* NULL for one that is accepted, but never offered */
	int (*set)(void *target, const char *value); /* returns 0, or -1 after fail() */
	void *target;
};

/* Setters, by the type of their target. */
int flag_bool(void *target, const char *value);
int flag_string(void *target, const char *value);   /* const char * */
int flag_count(void *target, const char *value);    /* u32, at least 1 */
int flag_duration(void *target, const char *value); /* u64 of nanoseconds, above 0 */
int flag_size(void *target, const char *value);	    /* u64 of bytes */
int flag_limit(void *target, const char *value);    /* size_t; "all" is SIZE_MAX */
int flag_percent(void *target, const char *value);  /* double, from 0 to 100 */
int flag_group(void *target, const char *value);    /* enum group */
/* For a flag that is only known so as to say what to use instead. @target is that advice. */
int flag_refuse(void *target, const char *value);

/* The help of such a flag_group(), with @note after it. */
const char *flag_group_help(const char *note);

/* For setters: the index of @value among @count @names, or -1 after a fail() that lists them. */
int flag_choose(const char *value, const char *const *names, size_t count);

struct flag_group {
	const char *title;
	const struct flag *flags; /* NULL to leave the group out */
};

/*
 * Sets the flags in @argv, and moves the operands to its end. Returns the index of the first of
 * them, or -1.
 */
int flags_parse(const struct flag_group *groups, size_t nr_groups, int argc, char **argv);
/* Leaves out the flags that are named in @unlisted, which ends in NULL or is NULL. */
void flags_print_help(const struct flag_group *groups, size_t nr_groups,
		      const char *const *unlisted);

#endif
