/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/fpsample. */
#ifndef FPSAMPLE_DEVICE_H
#define FPSAMPLE_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice fpsample_device;

#endif
