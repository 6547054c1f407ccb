// SPDX-License-Identifier: GPL-2.0-only
/*
 * No rcu_read_lock() here: with interrupts off it is not needed, and its unlock may raise a softirq,
 * whose probe would write into the middle of our record.
 */
#include "tasks.h"

#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "backoff.h"
#include "compat.h"
#include "peek.h"

static u32 process_flags(const struct task_struct *task)
{
	u32 flags = READ_ONCE(task->flags);

	return (flags & PF_KTHREAD ? FPSAMPLE_PROCESS_KERNEL : 0) |
	       (flags & PF_WQ_WORKER ? FPSAMPLE_PROCESS_WORKER : 0) |
	       (flags & PF_FORKNOEXEC ? FPSAMPLE_PROCESS_FORKED : 0);
}

static void describe_process(struct fpsample_process *out, struct task_struct *leader,
			     struct pid_namespace *pid_ns)
{
	*out = (struct fpsample_process){
		.start_ns = leader->start_time,
		.host_pid = leader->tgid,
		.pid = leader->tgid,
		.flags = process_flags(leader),
	};
	if (pid_ns)
		out->pid = pid_nr_ns(task_tgid(leader), pid_ns) ?: FPSAMPLE_NO_PID;
	memcpy(out->comm, leader->comm, sizeof(out->comm));
}

static struct task_struct *parent_of(const struct task_struct *task)
{
	return READ_ONCE(rcu_dereference_sched(task->real_parent)->group_leader);
}

static void describe_family(struct fpsample_description *out, struct pid_namespace *pid_ns)
{
	struct fpsample_process *ancestors = (void *)out + out->ancestors_offset;

	/* Once a task has been reaped, nobody keeps its links up to date. */
	if (!pid_alive(current)) {
		out->flags |= FPSAMPLE_TASK_REAPED;
		describe_process(&out->process, current, pid_ns);
		if (!thread_group_leader(current))
			out->process.start_ns = 0;
		return;
	}
	describe_process(&out->process, READ_ONCE(current->group_leader), pid_ns);
	for (struct task_struct *task = parent_of(current); task->pid; task = parent_of(task)) {
		if (out->nr_ancestors == FPSAMPLE_MAX_ANCESTORS) {
			out->flags |= FPSAMPLE_TASK_ANCESTORS_CUT;
			return;
		}
		describe_process(&ancestors[out->nr_ancestors++], task, pid_ns);
	}
}

/* Exec and exit change current->mm before they let the old one go. */
static void describe_args(struct fpsample_description *out)
{
	struct mm_struct *mm = current->mm;
	unsigned long start, end;

	/* A kernel thread's is borrowed. */
	if (!mm || current->flags & PF_KTHREAD)
		return;
	start = READ_ONCE(mm->arg_start);
	end = READ_ONCE(mm->arg_end);
	if (end <= start)
		return;
	out->args_size = fpsample_peek((char *)out + out->args_offset, mm, start,
				       min_t(unsigned long, end - start, FPSAMPLE_MAX_ARGS));
	if (out->args_size && out->args_size < end - start)
		out->flags |= FPSAMPLE_TASK_ARGS_CUT;
}

/* cgroup_path() takes a lock. But v2 cgroups are never renamed, and each keeps its ancestors. */
static void describe_cgroup(struct fpsample_description *out)
{
#ifdef CONFIG_CGROUPS
	const struct cgroup *cgroup = fpsample_current_cgroup();
	char *path = (char *)out + out->cgroup_offset;
	size_t size = 0;

	for (int level = 1; level <= cgroup->level; level++) {
		const char *name = fpsample_kernfs_name(cgroup->ancestors[level]->kn);
		size_t length = strnlen(name, FPSAMPLE_MAX_CGROUP);

		if (size + 1 + length > FPSAMPLE_MAX_CGROUP) {
			out->flags |= FPSAMPLE_TASK_CGROUP_CUT;
			break;
		}
		path[size] = '/';
		memcpy(path + size + 1, name, length);
		size += 1 + length;
	}
	if (!size)
		path[size++] = '/';
	out->cgroup_id = cgroup_id(cgroup);
	out->cgroup_size = size;
#endif
}

static bool put_description(struct fpsample_writer *writer, const struct fpsample_task *task,
			    u64 now_ns)
{
	struct fpsample_description *out;
	u32 size;

	out = fpsample_ring_reserve(&writer->channel->ring, FPSAMPLE_LARGEST_DESCRIPTION, now_ns);
	if (!out)
		return false;
	/* First, so that whatever changes meanwhile is described again. */
	writer->described[task->tid % FPSAMPLE_TASK_SLOTS] = fpsample_stamp_of(task);

	*out = (struct fpsample_description){
		.task = *task,
		.host_tid = current->pid,
		.ancestors_offset = sizeof(*out),
		.ancestor_size = sizeof(struct fpsample_process),
	};
	describe_family(out, writer->pid_ns);
	out->args_offset = out->ancestors_offset + out->nr_ancestors * out->ancestor_size;
	describe_args(out);
	out->cgroup_offset = out->args_offset + out->args_size;
	if (writer->flags & FPSAMPLE_CONFIG_CGROUPS)
		describe_cgroup(out);

	size = out->cgroup_offset + out->cgroup_size;
	memset((char *)out + size, 0, round_up(size, 8) - size);
	fpsample_channel_commit(writer->channel, &out->record, FPSAMPLE_RECORD_TASK,
				round_up(size, 8), now_ns);
	return true;
}

void *fpsample_task_describe(struct fpsample_writer *writer, const struct fpsample_task_head *head,
			     u32 size, u64 now_ns)
{
	/* Not captured again: another CPU can change the ids, and with them the slot. */
	const struct fpsample_task task = head->task;
	struct fpsample_task_head *moved;

	if (!put_description(writer, &task, now_ns))
		return NULL;
	moved = fpsample_ring_reserve(&writer->channel->ring, size, now_ns);
	if (moved)
		moved->task = task;
	return moved;
}

static void put_fork(struct fpsample_writer *writer, struct task_struct *child, u64 now_ns)
{
	struct fpsample_fork *out = fpsample_task_reserve_event(writer, sizeof(*out), now_ns);

	if (!out)
		return;
	describe_process(&out->child, child, writer->pid_ns);
	fpsample_channel_commit(writer->channel, &out->record, FPSAMPLE_RECORD_FORK, sizeof(*out),
				now_ns);
}

static void put_gone(struct fpsample_writer *writer, struct task_struct *task, u64 now_ns)
{
	struct fpsample_gone *out;

	out = fpsample_channel_reserve_event(writer->channel, sizeof(*out), now_ns);
	if (!out)
		return;
	*out = (struct fpsample_gone){ .start_ns = task->start_time, .host_pid = task->tgid };
	fpsample_channel_commit(writer->channel, &out->record, FPSAMPLE_RECORD_GONE, sizeof(*out),
				now_ns);
}

/* These probes never rest: a process costs the kernel a hundred times what it costs them. */
static void tell_of(const struct fpsample_writers *writers, struct task_struct *task,
		    void (*put)(struct fpsample_writer *, struct task_struct *, u64))
{
	unsigned long flags;
	u64 now_ns;

	/* A thread that calls exec takes the leader's pid, and leaves it its own. */
	if (task->pid != task->tgid)
		return;
	local_irq_save(flags);
	now_ns = ktime_get_ns();
	put(fpsample_this_writer(writers), task, now_ns);
	fpsample_backoff_count_record(now_ns);
	local_irq_restore(flags);
}

static void on_fork(void *writers, struct task_struct *creator, struct task_struct *child)
{
	tell_of(writers, child, put_fork);
}

static void on_free(void *writers, struct task_struct *task)
{
	tell_of(writers, task, put_gone);
}

/* In this order, every process that is seen to come is seen to go. */
const struct fpsample_probe fpsample_task_probes[] = {
	FPSAMPLE_PROBE(sched_process_free, on_free),
	FPSAMPLE_PROBE(sched_process_fork, on_fork),
	{},
};
