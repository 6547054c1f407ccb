/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives LABEL_PID to a source that knows no more of a process than its number and a short name. */
#ifndef FPSTAT_STAGE_PIDS_H
#define FPSTAT_STAGE_PIDS_H

#include "event/event.h"

struct stage *pids_create(void);

#endif
