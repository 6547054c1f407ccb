/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the running kernel's index from one run to the next, since reading kallsyms costs thirty
 * times as much as all the rest of a short run.
 */
#ifndef FPSTAT_SOURCE_LIVE_SAVED_INDEX_H
#define FPSTAT_SOURCE_LIVE_SAVED_INDEX_H

#include "source/live/session.h"
#include "symbols/kernel_index.h"

/*
 * The kernel's functions: in @index if there is one to be had, and then @kallsyms is empty.
 * @session must already be watching modules. Returns 0, or -1 after fail().
 */
int saved_index_get(const struct session *session, struct kernel_index **index,
		    struct kallsyms **kallsyms);

#endif
