/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds a frame for each inlined function, where there is debug information. */
#ifndef FPSTAT_STAGE_INLINE_H
#define FPSTAT_STAGE_INLINE_H

#include "event/event.h"
#include "event/origin.h"

/* It follows the lateness stage. @symfs may be NULL, and must outlive it. NULL after fail(). */
struct stage *inline_create(const struct origin *origin, const char *symfs);

#endif
