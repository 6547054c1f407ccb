/* SPDX-License-Identifier: GPL-2.0-only */
/* Records where tasks leave the CPU, and when they are woken. The reader pairs them up. */
#ifndef FPSAMPLE_WAITS_H
#define FPSAMPLE_WAITS_H

#include "probes.h"
#include "uapi/fpsample.h"

/* Their data is the struct fpsample_writers. */
extern const struct fpsample_probe fpsample_wait_probes[];

/* How the current task leaves its CPU, from the arguments of sched_switch. */
enum fpsample_wait fpsample_wait_of(bool preempted, unsigned int state);

#endif
