/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history as nested slices, on a timeline that counts instructions. */
#ifndef FPSTAT_CORESIGHT_SLICES_H
#define FPSTAT_CORESIGHT_SLICES_H

#include "coresight/history.h"

/* @history must keep its segments. Instruction n begins at the time @start + n. */
int slices_deliver(const struct history *history, u16 cpu, u64 start, struct sink *sink);

#endif
