/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What code each process had mapped, as of the record that is being read. */
#ifndef FPSTAT_SOURCE_LIVE_USER_SPACES_H
#define FPSTAT_SOURCE_LIVE_USER_SPACES_H

#include "base/memory.h"
#include "source/live/user/binaries.h"

/* Twice what a process can map by default. Nothing tells of unmapping, so past this they are read anew. */
#define MAX_REGIONS (1 << 17)

/* Reads what all processes have mapped, and follows them from then on. NULL after fail(). */
struct spaces *spaces_create(void);
void spaces_destroy(struct spaces *spaces);

/* Call once the records to be read are at hand, and before the first of them is. */
void spaces_collect(struct spaces *spaces);
/* All records from before @now_ns have been read. */
void spaces_end_batch(struct spaces *spaces, u64 now_ns);
/* Call when a CPU has come online. Returns -1 after fail(). */
int spaces_restart(struct spaces *spaces, u64 time_ns);

/* NULL if it is not known what @pid had at that time. It holds until the next call. */
struct address_space *spaces_find(struct spaces *spaces, s32 pid, u64 time_ns);
/* Spaces with the same id give each address the same name. Finding a site may change it. */
u64 address_space_id(const struct address_space *space);
/* False if no code is mapped at @address. */
bool address_space_find(struct address_space *space, u64 address, enum site_use use,
			struct site *site);

#endif
