// SPDX-License-Identifier: GPL-2.0-or-later
/* Binder events from the text of ftrace, trace-cmd and systrace. */
#include "base/error.h"
#include "base/text.h"
#include "binder/ftrace_line.h"
#include "source/source.h"

#define LINES_PER_READ 4096
#define CACHED_TASKS 4096
/* trace_pipe can print the CPUs slightly out of turn. More than this is not one capture. */
#define MAX_STEP_BACK_NS (100 * NSEC_PER_MSEC)

struct ftrace_source {
	struct source source;
	struct reader *reader;
	u64 now_ns;
	bool found_binder;
	bool gap; /* delivered with the next event, as its line has no time */
	u64 lost;
	struct task tasks[CACHED_TASKS]; /* by tid */
};

/* Sets @fresh if the task has not been seen lately. */
static const struct task *task_of(struct ftrace_source *self, const struct ftrace_line *line,
				  bool *fresh)
{
	struct task *task = &self->tasks[line->tid % CACHED_TASKS];

	*fresh = !task->id || task->tid != line->tid || task->pid != line->pid ||
		 strncmp(task->name, line->task, line->task_length) ||
		 task->name[line->task_length];
	if (*fresh) {
		free((char *)task->name);
		*task = (struct task){ event_new_id(), line->pid, line->tid,
				       xasprintf("%.*s", (int)line->task_length, line->task) };
	}
	return task;
}

static int deliver_gap(struct ftrace_source *self, struct sink *sink)
{
	struct event event = {
		.type = EVENT_BINDER,
		.cpu = CPU_UNKNOWN,
		.time_ns = self->now_ns,
		.task = binder_no_task(),
		.binder = { BINDER_LOST, { self->lost } },
	};

	if (!self->gap)
		return 0;
	self->gap = false;
	self->lost = 0;
	return sink_put(sink, &event);
}

static int advance_clock(struct ftrace_source *self, const struct ftrace_line *line)
{
	if (!line->in_seconds)
		return fail("the time is not in seconds; trace with a trace_clock such as 'mono'");
	if (line->time_ns + MAX_STEP_BACK_NS < self->now_ns)
		return fail("time runs backwards here; give one capture, in its original order");
	self->now_ns = max(self->now_ns, line->time_ns);
	return 0;
}

/* Returns 1 if the line gives an event, 0 if not, or -1. */
static int line_to_event(struct ftrace_source *self, const struct ftrace_line *line,
			 struct event *event)
{
	const struct tracepoint *tracepoint = ftrace_line_tracepoint(line->event);
	bool fresh;

	*event = (struct event){ .type = EVENT_BINDER, .cpu = line->cpu };
	event->task = task_of(self, line, &fresh);
	/* Any event of a main thread tells what its process is called. */
	if (!tracepoint && !(fresh && line->tid == line->pid))
		return 0;
	if (advance_clock(self, line))
		return -1;
	event->time_ns = self->now_ns;
	event->binder.kind = BINDER_PROCESS;
	if (!tracepoint)
		return 1;
	if (ftrace_line_fields(line->event, tracepoint, &event->binder))
		return -1;
	self->found_binder |= tracepoint->kind != BINDER_EXIT;
	return 1;
}

/* Headers, comments and the page around a systrace are skipped, but never a Binder event. */
static int read_other_line(struct ftrace_source *self, const char *text)
{
	u64 lost;

	if (ftrace_line_is_gap(text, &lost)) {
		self->gap = true;
		self->lost += lost;
		return 0;
	}
	for (const char *at = text; *text != '#' && (at = strstr(at, "binder_")); at++) {
		char word[40];

		snprintf(word, sizeof(word), "%.*s", (int)sizeof(word) - 1, at);
		if ((at == text || strchr(" \t", at[-1])) && ftrace_line_tracepoint(word))
			return fail(
				"expected 'TASK-PID [CPU] SECONDS:' before the event; " FTRACE_ADVICE);
	}
	return 0;
}

static int read_line(struct ftrace_source *self, const char *text, size_t length, struct sink *sink)
{
	const struct reader *reader = self->reader;
	struct ftrace_line line;
	struct event event;
	int found;

	if (reader->line_number == 1 && reader->line_unended && strchr(text, '\r'))
		found = fail("the lines end in CR alone; convert them with \"tr '\\r' '\\n'\"");
	else if (strlen(text) != length)
		found = fail("this is not text; " FTRACE_ADVICE);
	else if (*text != '#' && ftrace_line_parse(text, &line))
		found = line_to_event(self, &line, &event);
	else
		found = read_other_line(self, text);

	if (found < 0 && reader->line_unended && self->found_binder) {
		notice("%s is cut short; its last line is left out", reader->name);
		return 0;
	}
	if (found < 0)
		return fail_within("%s:%" PRIu64, reader->name, reader->line_number);
	if (found && (deliver_gap(self, sink) || sink_put(sink, &event)))
		return -1;
	return 0;
}

static int ftrace_read(struct source *source, struct sink *sink)
{
	struct ftrace_source *self = container_of(source, struct ftrace_source, source);

	for (int i = 0; i < LINES_PER_READ; i++) {
		size_t length;
		char *text;
		int more = reader_line(self->reader, &text, &length);

		if (more < 0 || (more && read_line(self, text, length, sink)))
			return -1;
		if (more)
			continue;
		if (!self->found_binder)
			return fail(
				"%s is ftrace text without Binder events; enable events/binder, and trace again",
				self->reader->name);
		return deliver_gap(self, sink);
	}
	return 1;
}

static void ftrace_destroy(struct source *source)
{
	struct ftrace_source *self = container_of(source, struct ftrace_source, source);

	for (size_t i = 0; i < CACHED_TASKS; i++)
		free((char *)self->tasks[i].name);
	reader_destroy(self->reader);
	free(self);
}

static struct source *ftrace_open(struct reader *reader, const char *path,
				  const struct file_options *options)
{
	struct ftrace_source *self = xcalloc(1, sizeof(*self));

	self->reader = reader;
	self->source.origin.features = ORIGIN_TIMES | ORIGIN_BINDER;
	self->source.read = ftrace_read;
	self->source.destroy = ftrace_destroy;
	return &self->source;
}

static bool ftrace_matches(const char *head, size_t size)
{
	char *copy __free = xasprintf("%.*s", (int)size, head);
	struct ftrace_line line;

	for (char *rest = copy, *text; (text = strsep(&rest, "\n"));) {
		if (strstr(text, "# tracer: ") || strstr(text, "<title>Android System Trace"))
			return true;
		if (ftrace_line_parse(text, &line) && (text_starts_with(line.event, "binder_") ||
						       text_starts_with(line.event, "sched_")))
			return true;
	}
	return false;
}

const struct format ftrace_format = { .matches = ftrace_matches, .open = ftrace_open };
