// SPDX-License-Identifier: GPL-2.0-only
/* Sums the time in all interrupt handlers, which the kernel charges to whichever task they hit. */
#include <linux/atomic.h>
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/percpu.h>

#include "../../../module/probes.c"

static DEFINE_PER_CPU(u64, entry_ns);
static atomic64_t total_ns;

static void on_entry(void *unused, int irq, struct irqaction *action)
{
	__this_cpu_write(entry_ns, ktime_get_ns());
}

static void on_exit(void *unused, int irq, struct irqaction *action, int result)
{
	atomic64_add(ktime_get_ns() - __this_cpu_read(entry_ns), &total_ns);
}

static const struct fpsample_probe probes[] = { { "irq_handler_entry", on_entry },
						{ "irq_handler_exit", on_exit },
						{} };

static int get_total(char *text, const struct kernel_param *parameter)
{
	return sysfs_emit(text, "%lld\n", atomic64_read(&total_ns));
}

module_param_call(total_ns, NULL, get_total, NULL, 0444);

static int __init handler_time_init(void)
{
	return fpsample_probes_attach(probes, NULL);
}

static void __exit handler_time_exit(void)
{
	fpsample_probes_detach(probes, NULL);
}

module_init(handler_time_init);
module_exit(handler_time_exit);

MODULE_DESCRIPTION("Times interrupt handlers, for fpsample's benchmarks");
MODULE_LICENSE("GPL");
