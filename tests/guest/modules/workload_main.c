// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "workload.h"

/* The first that was seen in a task, and in a softirq. */
static struct saved_stack {
	unsigned long entries[64];
	unsigned int depth;
} saved[2];

distinct void workload_save_stack(void)
{
	struct saved_stack *stack = &saved[!!in_serving_softirq()];

	if (!stack->depth)
		stack->depth = stack_trace_save(stack->entries, ARRAY_SIZE(stack->entries), 1);
}

static int workload_show(struct seq_file *file, void *unused)
{
	const struct saved_stack *stack = &saved[saved[1].depth > 0];

	for (unsigned int i = 0; i < stack->depth; i++)
		seq_printf(file, "%pB\n", (void *)stack->entries[i]);
	return 0;
}

atomic64_t workload_times_ns[TIMED_COUNT];

static int times_show(struct seq_file *file, void *unused)
{
	static const char *const names[TIMED_COUNT] = {
		[TIMED_MASK_1US] = "wl_mask_1us",
		[TIMED_MASK_20US] = "wl_mask_20us",
		[TIMED_MASK_300US] = "wl_mask_300us",
		[TIMED_MASK_5MS] = "wl_mask_5ms",
		[TIMED_FAR_1US] = "wl_far_1us",
		[TIMED_FAR_100US] = "wl_far_100us",
		[TIMED_TIMER] = "timer",
		[TIMED_IPI] = "ipi",
		[TIMED_HANDLER] = "handler",
		[TIMED_IRQ] = "irq",
		[TIMED_JOB] = "job",
	};

	for (int i = 0; i < TIMED_COUNT; i++)
		seq_printf(file, "%s %lld\n", names[i], atomic64_read(&workload_times_ns[i]));
	return 0;
}

static int workload_open(struct inode *inode, struct file *file)
{
	return single_open(file, workload_show, NULL);
}

static const struct workload *find(const char *name)
{
	const struct workload *tables[] = { workload_chains, workload_timings, workload_irqs,
					    workload_jobs, workload_delays };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct workload *workload = tables[i]; workload->name; workload++)
			if (!strcmp(workload->name, name))
				return workload;
	return NULL;
}

static ssize_t workload_write(struct file *file, const char __user *from, size_t count, loff_t *at)
{
	const struct workload *workload;
	char line[80] = "", name[16];
	unsigned long args[5] = {};

	if (count >= sizeof(line) || copy_from_user(line, from, count) ||
	    sscanf(line, "%15s %lu %lu %lu %lu %lu", name, args, args + 1, args + 2, args + 3,
		   args + 4) < 2)
		return -EINVAL;
	workload = find(name);
	if (!workload)
		return -EINVAL;
	memset(saved, 0, sizeof(saved));
	if (workload->run)
		return workload->run(args) ?: count;
	for (u64 deadline_ns = deadline_after_ms(args[0]); goes_on(deadline_ns);)
		workload->step(args);
	return count;
}

static const struct proc_ops workload_operations = {
	.proc_open = workload_open,
	.proc_read = seq_read,
	.proc_write = workload_write,
	.proc_release = single_release,
};

static int __init workload_init(void)
{
	workload_calibrate();
	if (!proc_create_single("workload_times", 0400, NULL, times_show))
		return -ENOMEM;
	if (proc_create("workload", 0600, NULL, &workload_operations))
		return 0;
	remove_proc_entry("workload_times", NULL);
	return -ENOMEM;
}

static void __exit workload_exit(void)
{
	remove_proc_entry("workload", NULL);
	remove_proc_entry("workload_times", NULL);
}

module_init(workload_init);
module_exit(workload_exit);

MODULE_DESCRIPTION("Kernel work with known answers, for fpsample's tests");
MODULE_LICENSE("GPL");
