// SPDX-License-Identifier: GPL-2.0-only
#include "writer.h"

#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

int fpsample_writers_init(struct fpsample_writers *writers, const struct fpsample_config *config,
			  struct fpsample_buffer *buffer)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	unsigned int cpu;

	*writers = (struct fpsample_writers){
		.of_cpu = alloc_percpu(struct fpsample_writer),
		.flush = &buffer->flush,
	};
	if (!writers->of_cpu)
		return -ENOMEM;
	if (config->flags & FPSAMPLE_CONFIG_TASKS) {
		writers->stamps = kvcalloc(nr_cpu_ids * FPSAMPLE_TASK_SLOTS,
					   sizeof(*writers->stamps), GFP_KERNEL);
		if (!writers->stamps) {
			free_percpu(writers->of_cpu);
			return -ENOMEM;
		}
	}
	if (config->flags & FPSAMPLE_CONFIG_OWN_PIDS && pid_ns != &init_pid_ns)
		writers->pid_ns = get_pid_ns(pid_ns);
	if (config->flags & FPSAMPLE_CONFIG_USER && !capable(CAP_SYS_PTRACE))
		writers->reader = get_current_cred();
	for_each_possible_cpu(cpu) {
		*per_cpu_ptr(writers->of_cpu, cpu) = (struct fpsample_writer){
			.channel = &buffer->channels[cpu],
			.pid_ns = writers->pid_ns,
			.described = writers->stamps ? writers->stamps + cpu * FPSAMPLE_TASK_SLOTS :
						       NULL,
			.flags = config->flags,
			.depth = config->depth,
			.record_size = fpsample_largest_with_stack(config),
			.reader = writers->reader,
		};
	}
	return 0;
}

void fpsample_writers_deinit(struct fpsample_writers *writers)
{
	if (writers->pid_ns)
		put_pid_ns(writers->pid_ns);
	put_cred(writers->reader);
	kvfree(writers->stamps);
	free_percpu(writers->of_cpu);
}
