/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides why a tick was late. A tick that fell due with interrupts off gets SAMPLE_MASKED, and one
 * that fell due in a handler gets CONTEXT_HARDIRQ; both then also weigh the ticks that they missed.
 * Ticks missed for no such reason become an EVENT_LOSS. Needs ORIGIN_LATENESS.
 */
#ifndef FPSTAT_STAGE_MASKING_H
#define FPSTAT_STAGE_MASKING_H

#include "event/event.h"

struct stage *masking_create(void);

#endif
