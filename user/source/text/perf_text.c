// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the output of 'perf script', and of the tools that imitate it. */
#include "source/text/perf_frame.h"
#include "source/text/perf_header.h"

#define ALL_FIELDS "'perf script -F comm,tid,time,period,event,ip,sym,dso'"

/* The fields without which a profile is a different one. */
enum field {
	FIELD_COMM,
	FIELD_IP,
	FIELD_SYM,
	FIELD_DSO,
	FIELD_COUNT
};

/*
 * A period is a weight. Where perf's are even, as those of a clock are, its samples are counted, so
 * that they compare with fpstat's. Where they are not, each sample weighs its period.
 */
struct periods {
	u64 seen, least, most; /* in the file's head */
	bool are_weights;
	u64 usual;
	u64 carry, uneven;
};

struct perf_text {
	struct importer importer;
	struct perf_layout layout;
	struct periods periods;
	bool seen[FIELD_COUNT];
	u64 samples, trace_errors;

	bool started, in_sample, skipping;
	struct event sample;
	char *own_frame; /* from the header's line, which serves if no stack follows */
};

static struct perf_text *perf_text_of(struct importer *importer)
{
	return container_of(importer, struct perf_text, importer);
}

/* Within a twentieth. */
static bool is_near(u64 period, u64 usual)
{
	return max(period, usual) - min(period, usual) <= usual / 20;
}

static void periods_survey(struct periods *periods, u64 period)
{
	periods->least = periods->seen++ ? min(periods->least, period) : period;
	periods->most = max(periods->most, period);
}

/* Sets the unit and period of @origin, after the survey. */
static void periods_decide(struct periods *periods, const char *event, struct origin *origin)
{
	u64 usual = periods->least + (periods->most - periods->least) / 2;

	periods->are_weights = true;
	origin->period = usual;
	if (text_starts_with(event, "offcpu-time"))
		event = unit_names[UNIT_NANOSECONDS].perf_event;
	for (enum unit unit = 0; unit < ARRAY_SIZE(unit_names); unit++) {
		if (text_starts_with(event, unit_names[unit].perf_event)) {
			origin->unit = unit;
			return;
		}
	}
	if (!periods->seen || !is_near(periods->most, usual)) {
		origin->unit = UNIT_EVENTS;
		return;
	}
	periods->are_weights = false;
	periods->usual = usual;
}

/* The weight of the next sample. It may be 0. */
static u64 periods_weigh(struct periods *periods, u64 period)
{
	u64 whole;

	if (periods->are_weights)
		return period;
	if (!periods->usual || is_near(period, periods->usual))
		return 1;
	/* What is too little for a whole sample goes to the next. */
	periods->uneven++;
	periods->carry += period % periods->usual;
	whole = period / periods->usual + periods->carry / periods->usual;
	periods->carry %= periods->usual;
	return whole;
}

static bool is_side_band(const struct perf_header *header)
{
	const char *what = *header->event ? header->event : skip_blanks(header->rest);

	return text_starts_with(what, "PERF_RECORD_") || !strcmp(what, "metric");
}

/* A header without a time looks like prose or a folded stack, so it needs more to show for it. */
static bool is_confirmed(struct perf_header *header, bool is_aligned, const char *next_line)
{
	if (header->anchor >= ANCHOR_SHORT_TIME || is_aligned || perf_find_frame(header->rest))
		return true;
	if (!next_line)
		return false;
	if (header->anchor == ANCHOR_IDS_AND_EVENT)
		return perf_is_frame(next_line);
	return perf_is_address_column(word_at(next_line));
}

/* A number that ends one task's name is a tid only if the other tasks have one too. */
static bool all_have_squeezed_ids(const char *head)
{
	const struct perf_layout any = {};
	char *copy __free = xstrdup(head);
	struct perf_header header;

	for (char *rest = copy, *line; (line = head_next_line(&rest));) {
		if (*line == '#' || (is_blank(*line) && perf_is_frame(line)))
			continue;
		if (perf_pads_comm(line) || !perf_parse_header(line, &any, &header))
			return false;
	}
	return true;
}

/* Returns the anchor that the first sample surely has, if there is one near the start of @head. */
static enum perf_anchor find_anchor(const char *head)
{
	char *copy __free = xstrdup(head);
	char *rest = copy, *next = head_next_line(&rest), *line;
	const struct perf_layout any = {};
	struct perf_header header;

	for (int seen = 0; seen < IMPORTER_TITLE_LINES && (line = next);) {
		bool is_aligned = !strchr(line, ';') && (perf_pads_comm(line) || *line == ' ');

		next = head_next_line(&rest);
		seen += *line != '#';
		if (*line == '\t' || !perf_parse_header(line, &any, &header))
			continue;
		is_aligned &= perf_pads_comm(head + (line - copy)) || !*header.comm;
		if (!is_confirmed(&header, is_aligned, next))
			continue;
		if (header.anchor == ANCHOR_IDS_AND_EVENT && header.has_squeezed_ids)
			return ANCHOR_EVENT;
		if (header.anchor != ANCHOR_SQUEEZED_IDS || all_have_squeezed_ids(head))
			return header.anchor;
	}
	return ANCHOR_NONE;
}

static bool has_named_address(const char *line)
{
	for (struct word word = word_at(line); *word.end; word = word_at(word.end))
		if (word.padding > line && perf_is_address_column(word))
			return true;
	return false;
}

/* Whether @head is what perf prints when it is given no field that starts a sample. */
static bool is_headless(char *head)
{
	char *line;

	for (int seen = 0; seen < IMPORTER_TITLE_LINES && (line = head_next_line(&head));) {
		seen += *line != '#';
		if (*line == '#' || strchr(line, ';'))
			continue;
		if (has_named_address(line) || (seen == 1 && perf_pads_comm(line)) ||
		    (is_blank(*line) && perf_is_address_column(word_at(line))))
			return true;
	}
	return false;
}

static bool perf_text_matches(const char *head, size_t size)
{
	char *copy __free = head_copy(head, size);

	return find_anchor(copy) || is_headless(copy);
}

/* Looks at the samples in @head for what holds of the whole file. */
static void survey(struct perf_text *self, char *head)
{
	struct origin *origin = &self->importer.source.origin;
	struct choice choice = { .wanted = self->importer.choice.wanted };
	const char *event = NULL;
	struct perf_header header;
	bool has_periods = false;

	for (char *line; (line = head_next_line(&head));) {
		if (*line == '\t' || !perf_parse_header(line, &self->layout, &header) ||
		    is_side_band(&header))
			continue;
		self->layout.lacks_ids |= !header.has_ids;
		self->layout.lacks_periods |= !header.has_period && !header.has_time;
		has_periods |= header.has_period;
		if (header.has_time && !origin->features) {
			origin->features = ORIGIN_TIMES;
			origin->start_ns = header.time_ns;
		}
		if (choice_takes(&choice, header.event, 1)) {
			event = header.event;
			periods_survey(&self->periods, header.period);
		}
	}
	if (has_periods)
		periods_decide(&self->periods, event ?: choice.wanted ?: "", origin);
	choice_deinit(&choice);
}

static int perf_text_learn(struct importer *importer, char *head,
			   const struct file_options *options)
{
	struct perf_text *self = perf_text_of(importer);
	enum perf_anchor anchor = find_anchor(head);

	if (!anchor)
		return fail(
			"%s looks like 'perf script' text with no 'tid', 'time' or 'event' field to start a sample; print it with " ALL_FIELDS,
			importer->reader->name);
	/* -F can give each kind of event its own fields. */
	self->layout.weakest = min(anchor, (enum perf_anchor)ANCHOR_IDS_AND_EVENT);
	survey(self, head);
	return 0;
}

static int add_frame(struct perf_text *self, char *line, size_t length)
{
	struct text_frame *frame;
	bool added;

	frame = table_intern(&self->importer.known_frames, line, length, sizeof(*frame), &added);
	if (added) {
		struct perf_frame parsed = perf_parse_frame(line);

		self->seen[FIELD_IP] = true;
		self->seen[FIELD_SYM] |= parsed.has_symbol;
		self->seen[FIELD_DSO] |= parsed.has_module;
		*frame = parsed.frame;
	}
	return importer_add_frame(&self->importer, frame);
}

static int end_sample(struct perf_text *self)
{
	char *own_frame __free = take(self->own_frame);
	bool deliver = self->in_sample && !self->skipping;

	self->in_sample = false;
	if (!deliver) {
		self->importer.frames.count = 0;
		return 0;
	}
	if (own_frame && !self->importer.frames.count &&
	    add_frame(self, own_frame, strlen(own_frame)))
		return -1;
	self->samples++;
	return importer_put(&self->importer, &self->sample);
}

static int put_loss(struct perf_text *self, struct loss loss)
{
	struct event event = {
		.type = EVENT_LOSS,
		.cpu = self->sample.cpu,
		.time_ns = self->sample.time_ns,
		.loss = loss,
	};

	return sink_put(self->importer.sink, &event);
}

/* Most often the rest of a header is a frame and no more, and one that was seen before. */
static const char *find_own_frame(const struct perf_text *self, char *rest)
{
	const char *text = skip_blanks(rest);

	if (!*text)
		return NULL;
	if (table_find(&self->importer.known_frames, text, strlen(text)))
		return text;
	return perf_find_frame(rest);
}

static int begin_sample(struct perf_text *self, const struct perf_header *header)
{
	static const char lost[] = "PERF_RECORD_LOST lost ";
	const char *rest = skip_blanks(header->rest), *own_frame;

	self->started = true;
	if (end_sample(self))
		return -1;
	self->sample = (struct event){ .cpu = header->cpu, .time_ns = header->time_ns };
	if (text_starts_with(rest, lost))
		return put_loss(self,
				(struct loss){ .full = strtoull(rest + strlen(lost), NULL, 10) });
	if (is_side_band(header))
		return 0;

	self->in_sample = true;
	self->skipping = !choice_takes(&self->importer.choice, header->event, 1);
	if (self->skipping)
		return 0;
	self->seen[FIELD_COMM] |= !!*header->comm;
	self->sample.task = importer_task(&self->importer, header->comm, header->pid, header->tid);
	self->sample.sample.context = header->context;
	self->sample.sample.weight =
		header->has_period ? periods_weigh(&self->periods, header->period) : 1;
	own_frame = find_own_frame(self, header->rest);
	self->own_frame = own_frame ? xstrdup(own_frame) : NULL;
	return 0;
}

static bool is_cut_short(const struct perf_text *self, const char *line)
{
	return self->importer.reader->line_unended && self->seen[FIELD_DSO] && *line != '#' &&
	       !strchr(line, ')') && !perf_is_annex(line);
}

/* Where no header has a time, a frame could pass for one. perf sets frames in by a tab. */
static bool may_be_header(const struct perf_text *self, const char *line)
{
	return *line != '\t' || !self->in_sample || self->layout.weakest > ANCHOR_EVENT;
}

/* Most lines are known frames, which should not pay for this function's registers. */
static __noinline int read_new_line(struct perf_text *self, char *line, size_t length)
{
	struct perf_header header;

	if (importer_check_line(line, length))
		return -1;
	if (is_cut_short(self, line)) {
		notice("%s ends in the middle of a line; left out its last sample",
		       self->importer.reader->name);
		/* Samples of one line each are whole before the next begins. */
		self->skipping |= !self->own_frame;
		return 0;
	}
	if (self->in_sample && perf_is_surely_frame(line))
		return add_frame(self, line, length);
	if (strstr(line, " trace error type ") && !perf_is_frame(line)) {
		self->trace_errors++;
		return put_loss(self, (struct loss){ .events = 1 });
	}
	/* A comm such as "dd" looks like an address, so headers come first. */
	if (may_be_header(self, line) && perf_parse_header(line, &self->layout, &header))
		return begin_sample(self, &header);
	if (*line == '#' || (self->in_sample && perf_is_annex(line)))
		return 0;
	if (self->in_sample && perf_is_frame(line))
		return add_frame(self, line, length);
	/* What is not set in may be a damaged header, whose frames would join the stack above. */
	if (self->started && !is_blank(*line) && !text_starts_with(line, "PERF_RECORD_"))
		return fail(
			"'%.60s' is neither a sample nor a frame of one; make the file with 'perf script > FILE', without its messages",
			line);
	importer_skip(&self->importer, line);
	return 0;
}

/* Only the next header ends a sample, so that stray blank lines do no harm. */
static int perf_text_read_line(struct importer *importer, char *line, size_t length)
{
	const struct text_frame *known = table_find(&importer->known_frames, line, length);
	struct perf_text *self = perf_text_of(importer);

	if (known && self->in_sample)
		return importer_add_frame(importer, known);
	return read_new_line(self, line, length);
}

static void report_missing_fields(const struct perf_text *self)
{
	static const char *const effects[FIELD_COUNT] = {
		[FIELD_COMM] = "'comm' field, so its tasks have no names",
		[FIELD_IP] = "'ip' field, so its samples have no stacks",
		[FIELD_SYM] = "'sym' field, so its functions have no names",
		[FIELD_DSO] = "'dso' field, so its functions have no modules",
	};

	for (enum field field = 0; self->samples && field < FIELD_COUNT; field++)
		if (!self->seen[field] && (field <= FIELD_IP || self->seen[FIELD_IP]))
			notice("%s has no %s; print it with " ALL_FIELDS,
			       self->importer.reader->name, effects[field]);
}

static int perf_text_finish(struct importer *importer)
{
	struct perf_text *self = perf_text_of(importer);
	const char *file = importer->reader->name;

	if (end_sample(self))
		return fail_within("%s", file);
	if (self->trace_errors)
		notice("%s: perf lost trace data, or could not decode it, in %" PRIu64 " place%s",
		       file, self->trace_errors, plural(self->trace_errors));
	report_missing_fields(self);
	if (self->periods.uneven)
		notice("%s: %" PRIu64
		       " later samples have other periods than the first, and count as one for each %" PRIu64
		       " events",
		       file, self->periods.uneven, self->periods.usual);
	return 0;
}

static void perf_text_release(struct importer *importer)
{
	free(perf_text_of(importer)->own_frame);
}

static const struct text_format perf_text = {
	.size = sizeof(struct perf_text),
	.learn = perf_text_learn,
	.read_line = perf_text_read_line,
	.finish = perf_text_finish,
	.release = perf_text_release,
};

DEFINE_TEXT_FORMAT(perf_text_format, perf_text_matches, perf_text);
