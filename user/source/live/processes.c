// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/processes.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/id_hash.h"
#include "base/text.h"
#include "base/units.h"

#define COMM_LENGTH (sizeof(((struct fpsample_process *)NULL)->comm) - 1)

struct process {
	u32 host_pid;
	u32 flags; /* FPSAMPLE_PROCESS_* */
	u64 start_ns;
	const struct value *value;  /* NULL outside the reader's pid namespace */
	const struct value *parent; /* the nearest creator that is not a mere copy */
	bool has_creator;
	char comm[COMM_LENGTH + 1];
	char first_comm[COMM_LENGTH + 1]; /* which it had from its creator */
	/* Its arguments, or a kernel thread's whole name. Empty if unknown. */
	char command[FPSAMPLE_MAX_ARGS + sizeof("...")];
	UT_hash_handle hh;
};

static bool is_kernel(const struct process *process)
{
	return process->flags & FPSAMPLE_PROCESS_KERNEL;
}

static void set_args(struct process *process, const char *args, size_t size, bool is_cut)
{
	char *command = process->command;

	is_cut |= size > FPSAMPLE_MAX_ARGS;
	size = min(size, (size_t)FPSAMPLE_MAX_ARGS);
	/* One that has set its own title may have filled the rest with NULs. */
	if (size > 1 && !args[size - 1] && !args[size - 2])
		is_cut = false;
	while (size && !args[size - 1])
		size--;
	for (size_t i = 0; i < size; i++)
		command[i] = args[i] ?: ' ';
	strcpy(command + size, is_cut ? "..." : "");
}

static void show(const struct process *process)
{
	char text[sizeof(process->comm) + sizeof(": ") + sizeof(process->command)];

	if (!process->value)
		return;
	if (strstr(process->command, process->comm))
		strcpy(text, process->command);
	else
		sprintf(text, "%s%s%s", process->comm, *process->command ? ": " : "",
			process->command);
	value_set_command(process->value, text);
}

/* Returns how much was read, which a NUL follows. */
static size_t read_proc(s32 pid, const char *name, char *text, size_t room)
{
	char *path __free = xasprintf("/proc/%d/%s", pid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);

	if (fd >= 0)
		close(fd);
	size = max(size, 0);
	text[size] = '\0';
	return size;
}

/* /proc counts from boot, in ticks. After a suspend nothing older matches, which is safe. */
static bool started_at(const struct process *process, u64 ticks)
{
	s64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
	s64 start_ns = clock_ns(CLOCK_BOOTTIME) - (monotonic_ns() - process->start_ns);

	return llabs(start_ns - (s64)ticks * tick_ns - tick_ns / 2) <= tick_ns;
}

/* A kernel thread's name may be longer than its comm. A worker's changes all the time. */
static bool proc_knows_more(const struct process *process)
{
	if (!process->value || *process->command || process->flags & FPSAMPLE_PROCESS_WORKER)
		return false;
	return !is_kernel(process) || strlen(process->comm) == COMM_LENGTH;
}

/* By now the pid may be another's, and /proc may be that of another namespace. */
static void ask_proc(struct process *process)
{
	char args[FPSAMPLE_MAX_ARGS + 2], stat[1024];
	char *name, *field;
	size_t size;

	if (!proc_knows_more(process))
		return;
	size = read_proc(process->value->pid, "cmdline", args, sizeof(args));
	read_proc(process->value->pid, "stat", stat, sizeof(stat));
	name = strchr(stat, '(');
	field = strrchr(stat, ')');
	if (!name || !field)
		return;
	name++;
	*field++ = '\0';
	/* From the space before the 3rd field to that before the 22nd. */
	for (int i = 3; field && i < 22; i++)
		field = *field ? strchr(field + 1, ' ') : NULL;
	if (!field || !started_at(process, strtoull(field, NULL, 10)) ||
	    strncmp(name, process->comm, COMM_LENGTH))
		return;
	if (is_kernel(process))
		set_args(process, name, strlen(name), false);
	else
		set_args(process, args, size, false);
}

static struct process *find(const struct processes *processes, u32 host_pid)
{
	struct process *process;

	HASH_FIND(hh, processes->by_host_pid, &host_pid, sizeof(host_pid), process);
	return process;
}

static void drop(struct processes *processes, struct process *process)
{
	HASH_DEL(processes->by_host_pid, process);
	value_put(process->value);
	value_put(process->parent);
	free(process);
}

/* Makes it the last to be dropped. NULL if its pid has already passed to a younger process. */
static struct process *find_or_add(struct processes *processes, const struct fpsample_process *raw)
{
	struct process *process = find(processes, raw->host_pid);

	if (process && process->start_ns > raw->start_ns)
		return NULL;
	if (process && process->start_ns == raw->start_ns) {
		HASH_DEL(processes->by_host_pid, process);
	} else {
		if (process || HASH_COUNT(processes->by_host_pid) == MAX_PROCESSES)
			drop(processes, process ?: processes->by_host_pid);
		process = xcalloc(1, sizeof(*process));
		process->host_pid = raw->host_pid;
		process->start_ns = raw->start_ns;
		if (raw->pid != FPSAMPLE_NO_PID)
			process->value = value_get_process(raw->pid, raw->start_ns);
	}
	HASH_ADD(hh, processes->by_host_pid, host_pid, sizeof(process->host_pid), process);
	return process;
}

/* Returns whether it is new or has called exec, so that what was known of its command is void. */
static bool update(struct process *process, const struct fpsample_process *raw)
{
	bool is_renamed = strncmp(process->comm, raw->comm, COMM_LENGTH);
	bool was_forked = process->flags & FPSAMPLE_PROCESS_FORKED;
	bool is_forked = raw->flags & FPSAMPLE_PROCESS_FORKED;
	bool is_void = was_forked != is_forked ||
		       (is_renamed && (!is_forked || raw->flags & FPSAMPLE_PROCESS_KERNEL));

	memcpy(process->comm, raw->comm, COMM_LENGTH);
	process->flags = raw->flags;
	if (is_void)
		*process->command = '\0';
	return is_void;
}

/* Such as a shell's subshell. What it starts counts as started by the original. */
static bool is_mere_copy(const struct process *process)
{
	return process->flags & FPSAMPLE_PROCESS_FORKED && !is_kernel(process) &&
	       !strcmp(process->comm, process->first_comm);
}

static void set_creator(struct process *process, const struct process *creator, const char *comm)
{
	if (process->has_creator)
		return;
	process->parent = value_get(is_mere_copy(creator) ? creator->parent : creator->value);
	process->has_creator = true;
	strcpy(process->first_comm, comm);
	if (process->value)
		value_set_creator(process->value, creator->value);
}

/* For a process whose FORK was not seen: its present parent, with all that are further out. */
static const struct process *add_ancestors(struct processes *processes,
					   const struct fpsample_description *record)
{
	const char *ancestors = (const char *)record + record->ancestors_offset;
	const struct process *outer = NULL;

	for (size_t i = record->nr_ancestors; i--;) {
		const struct fpsample_process *raw =
			(const void *)(ancestors + i * record->ancestor_size);
		struct process *process = find_or_add(processes, raw);

		if (process && update(process, raw))
			ask_proc(process);
		if (process && outer)
			set_creator(process, outer, outer->comm);
		if (process)
			show(process);
		outer = process;
	}
	return outer;
}

static void describe(struct processes *processes, struct process *process,
		     const struct fpsample_description *record)
{
	const struct process *parent =
		process->has_creator ? NULL : add_ancestors(processes, record);

	if (parent)
		set_creator(process, parent, parent->comm);
	update(process, &record->process);
	if (is_kernel(process))
		ask_proc(process);
	if (record->args_size)
		set_args(process, (const char *)record + record->args_offset, record->args_size,
			 record->flags & FPSAMPLE_TASK_ARGS_CUT);
	show(process);
}

void processes_describe(struct processes *processes, const struct fpsample_description *record,
			struct labels *labels)
{
	struct process *process;

	/* A thread that is all but gone knows no more of its process than the pid. */
	if (record->flags & FPSAMPLE_TASK_REAPED && !record->process.start_ns) {
		process = find(processes, record->process.host_pid);
	} else {
		process = find_or_add(processes, &record->process);
		if (process)
			describe(processes, process, record);
	}
	labels->of[LABEL_PID] = process ? process->value : NULL;
	labels->of[LABEL_PARENT] = process ? process->parent : NULL;
}

void processes_fork(struct processes *processes, u32 creator_host_pid,
		    const struct fpsample_process *raw)
{
	struct process *child = find_or_add(processes, raw);
	const struct process *creator = find(processes, creator_host_pid);

	if (!child)
		return;
	update(child, raw);
	if (creator)
		set_creator(child, creator, child->comm);
	if (creator && !is_kernel(creator))
		memmove(child->command, creator->command, sizeof(child->command));
	show(child);
}

void processes_remove(struct processes *processes, const struct fpsample_gone *record)
{
	struct process *process = find(processes, record->host_pid);

	if (process && process->start_ns == record->start_ns)
		drop(processes, process);
}

void processes_clear(struct processes *processes)
{
	while (processes->by_host_pid)
		drop(processes, processes->by_host_pid);
}
