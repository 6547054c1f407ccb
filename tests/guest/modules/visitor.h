/* SPDX-License-Identifier: GPL-2.0-only */
/* A module that works only while it loads and unloads, partly in a function named VISITOR_BODY. */
#ifndef FPSTAT_GUEST_MODULES_VISITOR_H
#define FPSTAT_GUEST_MODULES_VISITOR_H

#include <linux/ktime.h>
#include <linux/module.h>

static unsigned int ms = 200;
module_param(ms, uint, 0);

static __always_inline void work(void)
{
	u64 deadline_ns = ktime_get_ns() + ms * NSEC_PER_MSEC;

	while (ktime_get_ns() < deadline_ns)
		for (int i = 0; i < 10000; i++)
			barrier();
}

static noinline void VISITOR_BODY(void)
{
	work();
}

static int __init visitor_init(void)
{
	work();
	VISITOR_BODY();
	return 0;
}

static void __exit visitor_exit(void)
{
	work();
}

module_init(visitor_init);
module_exit(visitor_exit);

MODULE_DESCRIPTION("Code that is gone before anyone can look it up, for fpsample's tests");
MODULE_LICENSE("GPL");

#endif
