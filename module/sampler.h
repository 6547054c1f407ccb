/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ticks of one stream. Time is divided into slots of one period, and each slot's tick is due at
 * a random moment within it, so that no periodic work can hide.
 */
#ifndef FPSAMPLE_SAMPLER_H
#define FPSAMPLE_SAMPLER_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>

#include "buffer.h"
#include "irqs.h"

/* One CPU's share. While its timer runs, only that CPU touches it. */
struct fpsample_ticker {
	struct hrtimer timer;
	struct fpsample_channel *channel;
	u64 slot_ns; /* the start of the slot that the timer is set for */
	u64 random;
	u32 period_ns;
	u32 paused_slots; /* those before @slot_ns that are being sat out, and not yet counted */
	u32 depth;
	u32 record_size; /* the most that a record can need */
	u32 irq_count;	 /* as of the last tick */
	bool is_wanted;	 /* from start to stop, if chosen; changes with hotplug held off */
	bool is_running; /* and online */
	bool watches_irqs;
	struct fpsample_irq_watch irqs;
};

struct fpsample_sampler {
	struct fpsample_ticker __percpu *tickers;
	struct hlist_node hotplug;
};

/* Once, for the module. */
int fpsample_hotplug_init(void);
void fpsample_hotplug_deinit(void);

int fpsample_sampler_init(struct fpsample_sampler *sampler, const struct fpsample_config *config,
			  struct fpsample_buffer *buffer);
void fpsample_sampler_deinit(struct fpsample_sampler *sampler);

/* Returns the start of the first slot. */
u64 fpsample_sampler_start(struct fpsample_sampler *sampler, const struct fpsample_config *config);
/* Counts the last slots into the rings' losses, so no other writer may still run. */
void fpsample_sampler_stop(struct fpsample_sampler *sampler);

static inline bool fpsample_config_has_cpu(const struct fpsample_config *config, unsigned int cpu)
{
	return cpu / 64 < ARRAY_SIZE(config->cpus) && config->cpus[cpu / 64] & BIT_ULL(cpu % 64);
}

#endif
