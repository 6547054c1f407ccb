// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "workload.h"

static unsigned long saved_stack[64];
static unsigned int saved_depth;

distinct void workload_save_stack(void)
{
	if (!saved_depth)
		saved_depth = stack_trace_save(saved_stack, ARRAY_SIZE(saved_stack), 1);
}

static int workload_show(struct seq_file *file, void *unused)
{
	for (unsigned int i = 0; i < saved_depth; i++)
		seq_printf(file, "%pB\n", (void *)saved_stack[i]);
	return 0;
}

static int workload_open(struct inode *inode, struct file *file)
{
	return single_open(file, workload_show, NULL);
}

static const struct workload *find(const struct workload *table, const char *name)
{
	for (; table->name; table++)
		if (!strcmp(table->name, name))
			return table;
	return NULL;
}

static ssize_t workload_write(struct file *file, const char __user *from, size_t count, loff_t *at)
{
	const struct workload *workload;
	char line[80] = "", name[16];
	unsigned long args[4] = {};

	if (count >= sizeof(line) || copy_from_user(line, from, count) ||
	    sscanf(line, "%15s %lu %lu %lu %lu", name, args, args + 1, args + 2, args + 3) < 2)
		return -EINVAL;
	workload = find(workload_chains, name) ?: find(workload_timings, name);
	if (!workload)
		return -EINVAL;
	saved_depth = 0;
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
	return proc_create("workload", 0600, NULL, &workload_operations) ? 0 : -ENOMEM;
}

static void __exit workload_exit(void)
{
	remove_proc_entry("workload", NULL);
}

module_init(workload_init);
module_exit(workload_exit);

MODULE_DESCRIPTION("Kernel work with known answers, for fpsample's tests");
MODULE_LICENSE("GPL");
