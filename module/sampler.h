/* SPDX-License-Identifier: GPL-2.0-only */
/* The ticks of one stream: a timer on each CPU, which follows hotplug. */
#ifndef FPSAMPLE_SAMPLER_H
#define FPSAMPLE_SAMPLER_H

#include <linux/cpumask.h>

#include "ticker.h"

struct fpsample_sampler {
	struct fpsample_ticker __percpu *tickers;
	struct hlist_node hotplug;
};

/* Once, for the module. */
int fpsample_hotplug_init(void);
void fpsample_hotplug_deinit(void);

int fpsample_sampler_init(struct fpsample_sampler *sampler, const struct fpsample_writers *writers,
			  u32 period_ns);
void fpsample_sampler_deinit(struct fpsample_sampler *sampler);

/* Returns the start of the first slot. */
u64 fpsample_sampler_start(struct fpsample_sampler *sampler, const struct fpsample_config *config);
/* Counts the last slots into the rings' losses. */
void fpsample_sampler_stop(struct fpsample_sampler *sampler);

static inline bool fpsample_config_has_cpu(const struct fpsample_config *config, unsigned int cpu)
{
	return cpu / 64 < ARRAY_SIZE(config->cpus) && config->cpus[cpu / 64] & BIT_ULL(cpu % 64);
}

#endif
