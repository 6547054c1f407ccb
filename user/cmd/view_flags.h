/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Setters for the flags that several commands have in common. */
#ifndef FPSTAT_CMD_VIEW_FLAGS_H
#define FPSTAT_CMD_VIEW_FLAGS_H

const char *flag_group_help(void);

int flag_group(void *target, const char *value);   /* enum group */
int flag_limit(void *target, const char *value);   /* size_t; "all" is SIZE_MAX */
int flag_percent(void *target, const char *value); /* double, from 0 to 100 */

#endif
