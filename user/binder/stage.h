/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sets the client of the samples and waits of threads that serve a Binder call, and restates lost
 * Binder events as EVENT_LOSS. With @slices it adds the calls as EVENT_SLICE.
 */
#ifndef FPSTAT_BINDER_STAGE_H
#define FPSTAT_BINDER_STAGE_H

#include "event/event.h"

struct stage *binder_stage_create(bool slices);

#endif
