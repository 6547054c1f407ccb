/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples are named up to a second after they were taken. By then a program may have ended, and its
 * file or its whole container be gone. So a thread takes the kernel's reports as they come, gets hold
 * of what they name, and queues them.
 */
#ifndef FPSTAT_SOURCE_LIVE_USER_LOOKOUT_H
#define FPSTAT_SOURCE_LIVE_USER_LOOKOUT_H

#include "base/memory.h"
#include "source/live/user/pin.h"
#include "source/live/user/sideband.h"

/* A file is pinned again no sooner than this, so whoever takes a pin should keep it for longer. */
#define REPIN_NS NSEC_PER_SEC

struct sighting {
	struct report report; /* its path is for free() */
	struct pin pin;	      /* of new code's file, if it has one */
	/* With a process's first generated code. Otherwise its root is -1. */
	struct perf_map_owner owner;
};

struct sightings {
	VECTOR(struct sighting) all;
};

/* Returns NULL after fail(). */
struct lookout *lookout_create(void);
void lookout_destroy(struct lookout *lookout);

/* Appends all that has happened so far, in no order. Each is for sighting_deinit(). */
void lookout_take(struct lookout *lookout, struct sightings *sightings);
/* Call when a CPU has come online. Reports up to now may be missing. */
int lookout_restart(struct lookout *lookout);

void sighting_deinit(struct sighting *sighting);

#endif
