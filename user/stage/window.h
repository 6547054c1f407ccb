/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets through the events of one period, and says which board they are from. */
#ifndef FPSTAT_STAGE_WINDOW_H
#define FPSTAT_STAGE_WINDOW_H

#include "base/calendar.h"
#include "event/event.h"

/* @period is on the events' clock. *@has_any is set when something passes. Pointers may be NULL. */
struct stage *window_create(struct period period, const char *host, bool *has_any);

#endif
