/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function that fails describes the cause and the next step with fail(), and returns -1 or NULL.
 * Its callers pass that up, and main() prints it once.
 */
#ifndef FPSTAT_BASE_ERROR_H
#define FPSTAT_BASE_ERROR_H

#include "base/types.h"

/* Each of these returns -1. */
int fail(const char *format, ...) __printf(1, 2);
/* For a mistake on the command line, which has an exit status of its own. */
int fail_usage(const char *format, ...) __printf(1, 2);
/* Appends ": " and the text of errno. */
int fail_errno(const char *format, ...) __printf(1, 2);
/* Puts "CONTEXT: " before the message that a callee left. */
int fail_within(const char *format, ...) __printf(1, 2);

/* The last failure. Names in it are untrusted, so it comes cleaned. */
const char *error_message(void);
bool error_is_usage(void);
/* Each thread has its own, and frees it before it ends. */
void error_clear(void);

/* Prints "fpstat: MESSAGE" on standard error, cleaned, and goes on. */
void notice(const char *format, ...) __printf(1, 2);

#endif
