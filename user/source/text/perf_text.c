// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the output of 'perf script'. A sample counts once, unless fpstat exported it. */
#include "base/error.h"
#include "base/text.h"
#include "source/text/perf_line.h"

#define MAX_EVENTS_NAMED 8

struct left_out {
	const char *event;
	u64 samples;
};

struct perf_text {
	struct importer importer;
	const char *wanted; /* by the user; NULL for the first */
	char *chosen;	    /* NULL until a sample of it comes */
	VECTOR(struct left_out) left_out;

	bool started, has_modules;
	bool in_sample, skipping;
	struct event sample;
	char *own_frame; /* what follows the event, which serves if no stack does */
};

/* Only in fpstat's own exports is the period a weight. Returns its unit, or -1. */
static int unit_of_period(const char *event)
{
	static const char *const events[] = {
		[UNIT_SAMPLES] = "fpstat-samples",
		[UNIT_INSTRUCTIONS] = "fpstat-instructions",
		[UNIT_NANOSECONDS] = "fpstat-wait-ns",
	};

	for (size_t unit = 0; unit < ARRAY_SIZE(events); unit++)
		if (!strcmp(event, events[unit]))
			return unit;
	return -1;
}

/* Finds the first sample. One without a time looks like prose, so a frame has to confirm it. */
static bool find_first_header(char *head, struct perf_header *header)
{
	char *line;

	for (int seen = 0; seen < IMPORTER_TITLE_LINES && (line = head_next_line(&head));) {
		seen += *line != '#';
		if (!perf_parse_header(line, header))
			continue;
		if (header->timed || perf_is_frame(header->rest) || (head && perf_is_frame(head)))
			return true;
	}
	return false;
}

static bool perf_text_matches(const char *head, size_t size)
{
	char *copy __free = head_copy(head, size);
	struct perf_header header;

	return find_first_header(copy, &header);
}

/* "cycles" names "cycles:u" and "armv8_pmuv3/cycles/" too. */
static bool event_matches(const char *event, const char *wanted)
{
	const char *at = strstr(event, wanted);

	return at && (at == event || strchr(":/", at[-1])) && strchr(":/,", at[strlen(wanted)]);
}

static void leave_out(struct perf_text *self, const char *event)
{
	vector_for_each(known, &self->left_out) {
		if (!strcmp(known->event, event) ||
		    known == &self->left_out.items[MAX_EVENTS_NAMED]) {
			known->samples++;
			return;
		}
	}
	if (self->left_out.count == MAX_EVENTS_NAMED)
		event = "other events";
	*vector_add(&self->left_out) = (struct left_out){ text_intern(event), 1 };
}

static bool is_chosen(struct perf_text *self, const char *event)
{
	if (!self->chosen && (!self->wanted || event_matches(event, self->wanted)))
		self->chosen = xstrdup(event);
	if (self->chosen && !strcmp(event, self->chosen))
		return true;
	leave_out(self, event);
	return false;
}

static int report_events(const struct perf_text *self)
{
	const char *name = self->importer.reader->name;
	char *list __free = NULL;

	vector_for_each(other, &self->left_out) {
		char *before __free = list;

		list = xasprintf("%s%s%" PRIu64 " of '%s'", before ?: "", before ? ", " : "",
				 other->samples, other->event);
	}
	if (list && !self->chosen)
		return fail("%s has no samples of '%s', but %s; name one of those with --event",
			    name, self->wanted, list);
	if (list)
		notice("%s: read the samples of '%s', and left out %s; choose with --event", name,
		       self->chosen, list);
	return 0;
}

static int add_frame(struct perf_text *self, char *line, size_t length)
{
	struct text_frame *frame;
	bool added;

	frame = table_intern(&self->importer.known_frames, line, length, sizeof(*frame), &added);
	if (added) {
		self->has_modules |= line[length - 1] == ')';
		*frame = perf_parse_frame(line);
	}
	return importer_add_frame(&self->importer, frame);
}

static int end_sample(struct perf_text *self, struct sink *sink)
{
	char *own_frame __free = take(self->own_frame);
	bool deliver = self->in_sample && !self->skipping;

	self->in_sample = false;
	if (deliver && own_frame && !self->importer.frames.count &&
	    add_frame(self, own_frame, strlen(own_frame)))
		return -1;
	if (deliver)
		return importer_put(&self->importer, &self->sample, sink);
	self->importer.frames.count = 0;
	return 0;
}

/* The lines of --show-lost-events, --show-task-events and their kin. */
static int read_side_band(const struct perf_header *header, struct sink *sink)
{
	static const char lost[] = "PERF_RECORD_LOST lost ";
	struct event event = { .type = EVENT_LOSS, .cpu = header->cpu, .time_ns = header->time_ns };

	if (!text_starts_with(header->rest, lost))
		return 0;
	event.loss.full = strtoull(header->rest + strlen(lost), NULL, 10);
	return sink_put(sink, &event);
}

static int begin_sample(struct perf_text *self, const struct perf_header *header, struct sink *sink)
{
	self->started = true;
	if (end_sample(self, sink))
		return -1;
	if (text_starts_with(*header->event ? header->event : header->rest, "PERF_RECORD_"))
		return read_side_band(header, sink);

	self->in_sample = true;
	self->skipping = !is_chosen(self, header->event);
	if (self->skipping)
		return 0;
	self->sample = (struct event){
		.cpu = header->cpu,
		.time_ns = header->time_ns,
		.task = importer_task(&self->importer, header->comm, header->pid, header->tid),
		.sample.weight = unit_of_period(header->event) < 0 ? 1 : header->period,
	};
	if (importer_count(&self->importer, self->sample.sample.weight))
		return -1;
	if (perf_is_frame(header->rest) && header->rest[strlen(header->rest) - 1] == ')')
		self->own_frame = xstrdup(header->rest);
	return 0;
}

/* What "-F +srcline" puts under a frame: "  read_write.c:476" or "  libc.so.6[bc2cc]". */
static bool is_source_line(const struct perf_text *self, const char *line, size_t length)
{
	return self->started && is_blank(*line) && (strchr(line, ':') || line[length - 1] == ']');
}

static bool is_cut_short(const struct perf_text *self, const char *line, size_t length)
{
	return self->importer.reader->line_unended && self->has_modules &&
	       line[length - 1] != ')' && *line != '#';
}

static int read_new_line(struct perf_text *self, char *line, size_t length, struct sink *sink)
{
	struct perf_header header;

	if (is_cut_short(self, line, length)) {
		notice("%s ends in the middle of a line; left out its last sample",
		       self->importer.reader->name);
		self->skipping = true;
		return 0;
	}
	/* A comm such as "dd" looks like an address, so headers come first. */
	if (perf_parse_header(line, &header))
		return begin_sample(self, &header, sink);
	if (self->in_sample && perf_is_frame(line))
		return add_frame(self, line, length);
	if (*line == '#' || is_source_line(self, line, length))
		return 0;
	if (!self->started) {
		importer_skip_title(&self->importer, line);
		return 0;
	}
	fail("'%.60s' is neither a sample nor a frame of one; make the file with 'perf script > FILE', without its messages",
	     line);
	return importer_fail_at_line(&self->importer);
}

/* Only the next header ends a sample, so that stray blank lines do no harm. */
static int read_line(struct perf_text *self, char *line, size_t length, struct sink *sink)
{
	const struct text_frame *known;

	length = trim_end(line, length);
	if (!length)
		return 0;
	known = table_find(&self->importer.known_frames, line, length);
	if (known && self->in_sample)
		return importer_add_frame(&self->importer, known);
	return read_new_line(self, line, length, sink);
}

static int perf_text_read(struct source *source, struct sink *sink)
{
	struct perf_text *self = container_of(source, struct perf_text, importer.source);

	for (int i = 0; i < IMPORTER_BATCH_LINES; i++) {
		size_t length;
		char *line;
		int more = reader_line(self->importer.reader, &line, &length);

		if (!more)
			return end_sample(self, sink) ?: report_events(self);
		if (more < 0 || read_line(self, line, length, sink))
			return -1;
	}
	return 1;
}

static void perf_text_destroy(struct source *source)
{
	struct perf_text *self = container_of(source, struct perf_text, importer.source);

	importer_deinit(&self->importer);
	free(self->left_out.items);
	free(self->own_frame);
	free(self->chosen);
	free(self);
}

static struct source *perf_text_open(struct reader *reader, const char *path,
				     const struct file_options *options)
{
	struct perf_text *self = xcalloc(1, sizeof(*self));
	struct source *source __scoped(source_destroy) = &self->importer.source;
	char *head __free = importer_init(&self->importer, reader);
	struct perf_header first;

	self->wanted = options->event;
	source->read = perf_text_read;
	source->destroy = perf_text_destroy;
	if (!head)
		return NULL;
	if (find_first_header(head, &first)) {
		source->origin.unit =
			max(unit_of_period(options->event ?: first.event), UNIT_SAMPLES);
		source->origin.features = first.timed ? ORIGIN_TIMES : 0;
		source->origin.start_ns = first.time_ns;
	}
	return take(source);
}

const struct format perf_text_format = { perf_text_matches, perf_text_open };
