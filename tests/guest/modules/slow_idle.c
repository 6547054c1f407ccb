// SPDX-License-Identifier: GPL-2.0-only
/* An idle state that is slow to leave, as a deep one is on a board. Only under --icount. */
#include <linux/cpuidle.h>
#include <linux/module.h>

static unsigned long exit_us;
module_param(exit_us, ulong, 0);

static int enter(struct cpuidle_device *device, struct cpuidle_driver *driver, int index)
{
	unsigned long left_ns = exit_us * NSEC_PER_USEC;

	wfi();
	/* A nanosecond is an instruction. */
	asm volatile("0: subs %0, %0, #16; .rept 14; nop; .endr; b.gt 0b" : "+r"(left_ns) : : "cc");
	return index;
}

static struct cpuidle_driver driver = {
	.name = "slow_idle",
	.states = { { .name = "slow", .exit_latency = 1, .target_residency = 1, .enter = enter } },
	.state_count = 1,
};

static int __init slow_idle_init(void)
{
	return cpuidle_register(&driver, NULL);
}

static void __exit slow_idle_exit(void)
{
	cpuidle_unregister(&driver);
}

module_init(slow_idle_init);
module_exit(slow_idle_exit);

MODULE_DESCRIPTION("A slow exit from idle, for fpsample's tests");
MODULE_LICENSE("GPL");
