/* SPDX-License-Identifier: GPL-2.0-only */
/* Defaults, from module parameters or the device tree, and the limits on every stream. */
#ifndef FPSAMPLE_SETTINGS_H
#define FPSAMPLE_SETTINGS_H

#include "uapi/fpsample.h"

/* Reads the device tree node, if there is one. */
void fpsample_settings_init(void);
void fpsample_settings_describe(struct fpsample_info *info);

/* Checks @config and fills in its defaults. On failure @config->refusal says why. */
int fpsample_config_complete(struct fpsample_config *config);

/* Takes one stream's share of the limits, or fails as fpsample_config_complete() does. */
int fpsample_quota_get(struct fpsample_config *config, u64 bytes);
void fpsample_quota_put(const struct fpsample_config *config, u64 bytes);

#endif
