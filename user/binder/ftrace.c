// SPDX-License-Identifier: GPL-2.0-or-later
/* Binder events from the text of ftrace, trace-cmd and systrace. */
#include "base/cache.h"
#include "base/error.h"
#include "base/text.h"
#include "binder/ftrace_line.h"
#include "binder/process_dump.h"
#include "source/source.h"
#include "source/text/lines.h"

#define LINES_PER_READ 4096
#define TASK_CACHE_BITS 12
/* trace_pipe can print the CPUs slightly out of turn. More than this is not one capture. */
#define MAX_STEP_BACK_NS (100 * NSEC_PER_MSEC)
/* How many events of a page may wait for a process dump below them. */
#define MAX_HELD_EVENTS (1 << 19)

/* A systrace page holds a viewer, and the data of several tools. Plain text is all trace. */
enum section {
	SECTION_TRACE,
	SECTION_PROCESS_DUMP,
	SECTION_OTHER,
};

struct held_event {
	struct event event;
	struct task task;
};

struct ftrace_source {
	struct source source;
	struct reader *reader;
	u64 now_ns;
	bool found_binder;
	bool gap; /* delivered with the next event, as its line has no time */
	u64 lost;
	enum section section;
	struct skipped skipped;
	struct process_dump dump;
	bool has_dump, awaits_dump;
	VECTOR(struct held_event) held;
	CACHE(u64, struct task, TASK_CACHE_BITS) tasks; /* by tid + 1, since idle has 0 */
};

/* Sets @fresh if the task has not been seen lately. */
static const struct task *task_of(struct ftrace_source *self, const struct ftrace_line *line,
				  bool *fresh)
{
	u64 key = (u64)line->tid + 1;
	__auto_type slot = cache_slot(&self->tasks, &key);
	struct task *task = &slot->value;

	*fresh = !cache_holds(slot, &key) || task->pid != line->pid ||
		 strncmp(task->name, line->task, line->task_length) ||
		 task->name[line->task_length];
	if (*fresh) {
		free((char *)task->name);
		slot->key = key;
		*task = task_new(line->pid, line->tid,
				 xasprintf("%.*s", (int)line->task_length, line->task));
	}
	return task;
}

/* Names process @pid before its first event, since its main thread may have none. */
static int announce(struct ftrace_source *self, s32 pid, const struct event *next,
		    struct sink *sink)
{
	struct listed_thread *listed = process_dump_find(&self->dump, pid);
	struct event event = *next;

	if (!listed || listed->task.pid != pid || listed->is_announced)
		return 0;
	listed->is_announced = true;
	event.task = &listed->task;
	event.binder = (struct binder_event){ .kind = BINDER_PROCESS };
	return sink_put(sink, &event);
}

static int put_with_names(struct ftrace_source *self, struct held_event *held, struct sink *sink)
{
	struct listed_thread *listed = process_dump_find(&self->dump, held->task.tid);
	struct event *event = &held->event;

	process_dump_complete(&self->dump, &held->task);
	event->task = &held->task;
	if (announce(self, held->task.pid, event, sink))
		return -1;
	if (event->binder.kind == BINDER_SEND &&
	    announce(self, event->binder.args[SEND_TO_PID], event, sink))
		return -1;
	if (listed && event->binder.kind == BINDER_EXIT)
		listed->has_exited = true;
	return sink_put(sink, event);
}

static int release_held(struct ftrace_source *self, struct sink *sink)
{
	vector_for_each(held, &self->held)
		if (put_with_names(self, held, sink))
			return -1;
	self->held.count = 0;
	return 0;
}

static int deliver(struct ftrace_source *self, const struct event *event, struct sink *sink)
{
	struct held_event *held = vector_add(&self->held);

	*held = (struct held_event){ *event, *event->task };
	if (!self->awaits_dump || self->held.count == MAX_HELD_EVENTS)
		return release_held(self, sink);
	held->task.name = text_intern(held->task.name);
	return 0;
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
	return deliver(self, &event, sink);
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
	const struct tracepoint *tracepoint = ftrace_find_tracepoint(line->event);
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
	if (ftrace_parse_fields(line->event, tracepoint, &event->binder))
		return -1;
	self->found_binder |= tracepoint->kind != BINDER_EXIT;
	return 1;
}

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && strncasecmp(text, *starts, strlen(*starts)))
		starts++;
	return *starts;
}

/* Returns whether @text starts a section. */
static bool change_section(struct ftrace_source *self, const char *text)
{
	static const char *const tags[] = { "<!", "<html", "<head", "<title", "<script", NULL };

	if (starts_with_any(text, tags)) {
		self->awaits_dump |= !self->has_dump;
		self->section = SECTION_OTHER;
	} else if (!strcmp(text, PROCESS_DUMP_TITLE)) {
		self->has_dump = true;
		self->awaits_dump = false;
		self->section = SECTION_PROCESS_DUMP;
	} else if (text_starts_with(text, "# tracer:")) {
		self->section = SECTION_TRACE;
	} else {
		return false;
	}
	return true;
}

/* What the kernel, trace-cmd and atrace print around events, and the frames of an event's stack. */
static bool is_furniture(const char *text)
{
	static const char *const starts[] = { "#",	"cpus=",	   "version = ", "=> ",
					      "TRACE:", "capturing trace", NULL };

	return !*text || starts_with_any(text, starts) ||
	       (text_starts_with(text, "CPU ") && strstr(text, " is empty"));
}

/* Anything may be left out but a Binder event. */
static int read_other_line(struct ftrace_source *self, const char *text)
{
	u64 lost;

	if (ftrace_parse_gap(text, &lost)) {
		self->gap = true;
		self->lost += lost;
		return 0;
	}
	if (*text != '#' && ftrace_names_tracepoint(text))
		return fail("expected 'TASK-PID [CPU] SECONDS:' before the event; " FTRACE_ADVICE);
	text = skip_blanks(text);
	if (change_section(self, text) || self->section == SECTION_OTHER || is_furniture(text))
		return 0;
	if (self->section != SECTION_PROCESS_DUMP || !process_dump_read_line(&self->dump, text))
		skipped_add(&self->skipped, self->reader, text);
	return 0;
}

static bool cut_off(char *text, size_t *length, const char *end)
{
	size_t size = strlen(end);

	if (*length < size || memcmp(text + *length - size, end, size))
		return false;
	text[*length - size] = '\0';
	*length = trim_end(text, *length - size);
	return true;
}

/* Leaves in @text what is not the page's. Returns whether a section ends there. */
static bool cut_off_markup(char *text, size_t length)
{
	length = trim_end(text, length);
	if (!length || (text[length - 1] != '>' && text[length - 1] != '\\'))
		return false;
	/* An old page holds the trace as a string of JavaScript. */
	cut_off(text, &length, "\\n\\");
	cut_off(text, &length, "</html>");
	cut_off(text, &length, "</body>");
	return cut_off(text, &length, "</script>");
}

/* Returns 1 if the line gives an event, 0 if not, or -1. */
static int text_to_event(struct ftrace_source *self, char *text, size_t length, struct event *event)
{
	const struct reader *reader = self->reader;
	struct ftrace_line line;
	bool ends_section;
	int found;

	if (reader->line_number == 1 && reader->line_unended && strchr(text, '\r'))
		return fail("the lines end in CR alone; convert them with \"tr '\\r' '\\n'\"");
	if (strlen(text) != length)
		return fail("this is not text; " FTRACE_ADVICE);

	ends_section = cut_off_markup(text, length);
	if (*text != '#' && ftrace_parse_line(text, &line)) {
		self->section = SECTION_TRACE;
		found = line_to_event(self, &line, event);
	} else {
		found = read_other_line(self, text);
	}
	if (ends_section)
		self->section = SECTION_OTHER;
	return found;
}

static int read_line(struct ftrace_source *self, char *text, size_t length, struct sink *sink)
{
	const struct reader *reader = self->reader;
	struct event event;
	int found = text_to_event(self, text, length, &event);

	if (found < 0 && reader->line_unended && self->found_binder) {
		notice("%s is cut short; its last line is left out", reader->name);
		return 0;
	}
	if (found < 0)
		return fail_within("%s:%" PRIu64, reader->name, reader->line_number);
	if (found && (deliver_gap(self, sink) || deliver(self, &event, sink)))
		return -1;
	return 0;
}

static int finish(struct ftrace_source *self, struct sink *sink)
{
	if (!self->found_binder)
		return fail(
			"%s is ftrace text without Binder events; enable events/binder, and trace again",
			self->reader->name);
	skipped_report(&self->skipped, self->reader, "an event");
	if (deliver_gap(self, sink))
		return -1;
	return release_held(self, sink);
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
		if (!more)
			return finish(self, sink);
	}
	return 1;
}

static void ftrace_destroy(struct source *source)
{
	struct ftrace_source *self = container_of(source, struct ftrace_source, source);

	cache_for_each(slot, &self->tasks)
		free((char *)slot->value.name);
	process_dump_deinit(&self->dump);
	free(self->held.items);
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
	char *copy __free = head_copy(head, size);
	struct ftrace_line line;

	if (strstr(copy, "# tracer: ") || strstr(copy, "<title>Android System Trace") ||
	    text_starts_with(copy, PROCESS_DUMP_TITLE))
		return true;
	for (char *rest = copy, *text; (text = strsep(&rest, "\n"));) {
		if (ftrace_parse_line(text, &line) && (text_starts_with(line.event, "binder_") ||
						       text_starts_with(line.event, "sched_")))
			return true;
	}
	return false;
}

const struct format ftrace_format = { .matches = ftrace_matches, .open = ftrace_open };
