/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watches raw events for a reason to save the flight recorder. */
#ifndef FPSTAT_STAGE_TRIGGER_H
#define FPSTAT_STAGE_TRIGGER_H

#include "base/memory.h"
#include "event/event.h"
#include "event/origin.h"

/* 0 turns a trigger off. SIGUSR1 is always one. */
struct trigger_options {
	u64 stall_ns;
	u64 runnable_ns;
	u64 late_ns;
	const char *thread; /* that those two watch: an id or a pattern of names */
	double kernel_percent;
};

/* The lowest rate at which a tick is surely late by half of @stall_ns in a section so long. */
u32 trigger_stall_hz(u64 stall_ns);
/* How late a tick at @hz is at least, in such a section. 0 if one can pass between two ticks. */
u64 trigger_stall_threshold_ns(u64 stall_ns, u32 hz);

/* From here on SIGUSR1 is a trigger, and no longer ends the program. */
void trigger_catch_signal(void);

/* Passes every event on unchanged, and adds an EVENT_MARK after each one that is a trigger. */
struct stage *trigger_create(const struct trigger_options *options, const struct origin *origin);

#endif
