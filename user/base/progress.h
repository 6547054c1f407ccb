/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One line on the terminal that tells how far long work has come. It is drawn only if standard error
 * is a terminal, and only after half a second. Messages, results and the end of the program erase it.
 */
#ifndef FPSTAT_BASE_PROGRESS_H
#define FPSTAT_BASE_PROGRESS_H

#include "base/types.h"

/* Work begins. Until the first call, nothing is drawn. */
void progress_start(void);
/* Something else is about to use the terminal, so nothing more is drawn. */
void progress_stop(void);
/* Until the next drawing. Any thread may call it. */
void progress_erase(void);

/* Whether a line would be drawn now. Without a terminal, that is one test of a variable. */
bool progress_is_due(void);
/* Draws the line if it is due. It is cleaned, and cut to the terminal's width. */
void progress_show(const char *format, ...) __printf(1, 2);

#endif
