// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage/pids.h"

static int pids_put(struct sink *sink, struct event *event)
{
	struct sink *next = container_of(sink, struct stage, sink)->next;
	const struct value *process __scoped(value_put) = NULL;
	struct event labelled = *event;
	struct task task;
	s32 pid;

	if (event->type != EVENT_SAMPLE && event->type != EVENT_WAIT)
		return sink_put(next, event);
	/* Some tools print one id alone. */
	pid = event->task->pid < 0 ? event->task->tid : event->task->pid;
	if (pid < 0)
		return sink_put(next, event);

	process = value_get_process(pid, 0);
	if (!*process->command || event->task->tid == pid)
		value_set_command(process, event->task->name);
	task = task_relabel(event->task, LABEL_PID, process);
	labelled.task = &task;
	return sink_put(next, &labelled);
}

static void pids_destroy(struct stage *stage)
{
	free(stage);
}

struct stage *pids_create(void)
{
	return xduplicate(&(struct stage){ .sink.put = pids_put, .destroy = pids_destroy },
			  sizeof(struct stage));
}
