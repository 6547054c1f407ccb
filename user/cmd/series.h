/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Several files as one source, one after another. Times become those of the calendar. Where the
 * rates differ, weights become nanoseconds, so that a second counts the same on every board.
 */
#ifndef FPSTAT_CMD_SERIES_H
#define FPSTAT_CMD_SERIES_H

#include "cmd/parts.h"

/* @parts, already chosen, must outlive it. With @by_time it weighs so even if the rates agree. */
struct source *series_create(struct parts *parts, bool by_time);

#endif
