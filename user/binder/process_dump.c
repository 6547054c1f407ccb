// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * systrace lists the processes and then the threads, at the start of a trace and again at its end:
 *
 *   USER PID PPID VSZ RSS WCHAN PC S NAME COMM
 *   USER PID TID CMD
 *
 * An old ps has one heading for both, with none over the state. A thread's PPID is its process.
 *
 *   USER PID PPID VSIZE RSS WCHAN PC NAME
 */
#include "binder/process_dump.h"

#include <ctype.h>

#include "source/text/lines.h"

#define MAX_ID_DIGITS 9

void process_dump_deinit(struct process_dump *dump)
{
	table_clear(&dump->threads);
}

struct listed_thread *process_dump_find(const struct process_dump *dump, s32 tid)
{
	struct listed_thread *thread = table_find(&dump->threads, &tid, sizeof(tid));

	return thread && !thread->has_exited ? thread : NULL;
}

void process_dump_complete(const struct process_dump *dump, struct task *task)
{
	const struct listed_thread *listed = process_dump_find(dump, task->tid);

	if (!listed || (task->pid >= 0 && task->pid != listed->task.pid))
		return;
	task->pid = listed->task.pid;
	/* The kernel keeps 15 bytes of a name, and ps shows all of a process's. */
	if (!*task->name || task->tid == task->pid)
		task->name = listed->task.name;
}

static void add(struct process_dump *dump, s32 pid, s32 tid, struct word word)
{
	struct listed_thread *thread =
		table_intern(&dump->threads, &tid, sizeof(tid), sizeof(*thread), NULL);
	char *name __free = xasprintf("%.*s", (int)word_length(word), word.start);

	*thread = (struct listed_thread){ .task = { event_new_id(), pid, tid, text_intern(name) } };
}

static bool is_process(const struct process_dump *dump, s32 pid)
{
	const struct listed_thread *thread = process_dump_find(dump, pid);

	return thread && thread->task.pid == pid;
}

static s32 id_of(struct word word)
{
	if (!word_is_number(word, 10) || word_length(word) > MAX_ID_DIGITS)
		return -1;
	return strtol(word.start, NULL, 10);
}

/* WCHAN may be empty, so the name is found as the word after the one letter of the state. */
static struct word word_after_state(struct word word)
{
	while (word_length(word) && (word_length(word) > 1 || !isalpha((u8)*word.start)))
		word = word_at(word.end);
	return word_at(word.end);
}

static struct word rest_of_line(struct word word)
{
	word.end += strlen(word.end);
	return word;
}

static void read_heading(struct process_dump *dump, const char *line, struct word third)
{
	if (word_is(third, "TID"))
		dump->listing = LISTING_THREADS;
	else if (strstr(line, " S "))
		dump->listing = LISTING_PROCESSES;
	else if (dump->listing == LISTING_OLD_PROCESSES)
		dump->listing = LISTING_OLD_THREADS;
	else
		dump->listing = LISTING_OLD_PROCESSES;
}

bool process_dump_read_line(struct process_dump *dump, const char *line)
{
	struct word user = word_at(line), second = word_at(user.end), third = word_at(second.end);
	struct word name = word_at(third.end);
	s32 id = id_of(second), other_id = id_of(third);

	if (word_is(user, "USER") && word_is(second, "PID")) {
		read_heading(dump, line, third);
		return true;
	}
	if (dump->listing != LISTING_THREADS)
		name = word_after_state(name);
	if (!dump->listing || id < 0 || other_id < 0 || !word_length(name))
		return false;

	if (dump->listing == LISTING_THREADS) {
		if (id != other_id || !is_process(dump, id))
			add(dump, id, other_id, rest_of_line(name));
	} else if (dump->listing == LISTING_OLD_THREADS) {
		if (!is_process(dump, id))
			add(dump, other_id, id, rest_of_line(name));
	} else {
		add(dump, id, id, name);
	}
	return true;
}
