// SPDX-License-Identifier: GPL-2.0-only
/* Until someone reads the device, no timer runs and no probe is attached. */
#include "compat.h"

#include <linux/module.h>

#include "device.h"
#include "sampler.h"
#include "settings.h"
#include "version.h"

static int __init fpsample_init(void)
{
	int err;

	fpsample_settings_init();
	err = fpsample_hotplug_init();
	if (err)
		return err;
	err = misc_register(&fpsample_device);
	if (err)
		fpsample_hotplug_deinit();
	return err;
}

static void __exit fpsample_exit(void)
{
	misc_deregister(&fpsample_device);
	fpsample_hotplug_deinit();
}

module_init(fpsample_init);
module_exit(fpsample_exit);

MODULE_DESCRIPTION("Samples kernel stacks by walking arm64 frame records");
MODULE_LICENSE("GPL");
MODULE_VERSION(FPSAMPLE_VERSION);
