// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/threads.h"

_Static_assert((s32)FPSAMPLE_NO_PID == -1, "ids are copied");

static void thread_init(struct thread *thread, const struct fpsample_task *raw)
{
	memcpy(thread->name, raw->comm, sizeof(raw->comm));
	thread->task = task_new(raw->pid, raw->tid, thread->name);
}

static const struct value *get_cgroup(const struct fpsample_description *record)
{
	char path[FPSAMPLE_MAX_CGROUP + sizeof("/...")];
	size_t size = min(record->cgroup_size, FPSAMPLE_MAX_CGROUP);
	bool is_cut = record->flags & FPSAMPLE_TASK_CGROUP_CUT || size < record->cgroup_size;

	memcpy(path, (const char *)record + record->cgroup_offset, size);
	path[size] = '\0';
	if (is_cut)
		strcat(path, strcmp(path, "/") ? "/..." : "...");
	return value_get_text(path);
}

void threads_describe(struct threads *threads, const struct fpsample_description *record)
{
	struct thread *thread = threads_slot(threads, record->record.ring, record->task.tid);
	struct labels *labels = &thread->task.labels, old = *labels;

	thread_init(thread, &record->task);
	thread->host_pid = record->process.host_pid;
	thread->host_tid = record->host_tid;
	thread->flags = record->process.flags;
	processes_describe(&threads->processes, record, labels);
	labels_get(labels);
	labels->of[LABEL_CGROUP] = get_cgroup(record);
	labels_put(&old);
}

const struct thread *threads_find_undescribed(struct threads *threads,
					      const struct fpsample_task *raw)
{
	__auto_type slot = cache_slot(&threads->undescribed, raw);

	if (!cache_holds(slot, raw) || !slot->value.task.id) {
		slot->key = *raw;
		thread_init(&slot->value, raw);
	}
	return &slot->value;
}

void threads_init(struct threads *threads, u32 nr_cpus)
{
	threads->nr_cpus = nr_cpus;
	threads->slots = xcalloc(nr_cpus * FPSAMPLE_TASK_SLOTS, sizeof(*threads->slots));
	/* An empty slot must not pass for the idle task's. */
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		threads_slot(threads, cpu, 0)->task.tid = -1;
}

void threads_deinit(struct threads *threads)
{
	for (u32 i = 0; i < threads->nr_cpus * FPSAMPLE_TASK_SLOTS; i++)
		labels_put(&threads->slots[i].task.labels);
	free(threads->slots);
	processes_clear(&threads->processes);
}
