// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/prometheus.h"

#include "base/table.h"
#include "base/text.h"
#include "event/charge.h"

#define MAX_LABEL_COLUMNS 200
/*
 * A name's score loses a tenth in each round. To take a seat, a newcomer needs twice its holder's
 * in one round, so that names near the edge do not make a new series every minute.
 */
#define SCORE_KEPT 0.9
#define SCORE_TO_UNSEAT 2

struct seat {
	char *labels; /* as they are printed; NULL while it is free */
	u64 ticks;    /* since it was taken */
	u64 printed;  /* of those */
	double score; /* its ticks in a good round, of late */
};

struct league {
	struct table round; /* ticks by the printed labels */
	struct seat seats[PROMETHEUS_TOP];
	u64 others;
};

struct prometheus {
	struct stage stage;
	u32 hz;
	u64 by_context[CONTEXT_COUNT];
	u64 masked;
	struct loss loss;
	struct league cgroups, functions;
	/* Of the round, so that a sample formats nothing: where each one's ticks are counted. */
	struct table counter_of_cgroup, counter_of_function;
};

static const struct charge_options as_reported;

/* @text is clean, so it has no line break. The caller frees the result. */
static char *escape(const char *text)
{
	int columns;
	size_t length = text_fit(text, MAX_LABEL_COLUMNS, &columns);
	char *escaped = xmalloc(2 * length + 1), *out = escaped;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"' || text[i] == '\\')
			*out++ = '\\';
		*out++ = text[i];
	}
	*out = '\0';
	return escaped;
}

static u64 *league_counter(struct league *league, const char *labels)
{
	return table_intern(&league->round, labels, strlen(labels), sizeof(u64), NULL);
}

static u64 *cgroup_counter(struct prometheus *self, const struct event *event)
{
	const struct value *cgroup __scoped(value_put) =
		charge_label(&as_reported, event, LABEL_CGROUP);
	const char *name = cgroup ? cgroup->name : MARKER_NONE;
	u64 **counter =
		table_intern(&self->counter_of_cgroup, name, strlen(name), sizeof(*counter), NULL);

	if (!*counter) {
		char *escaped __free = escape(name);
		char *labels __free = xasprintf("cgroup=\"%s\"", escaped);

		*counter = league_counter(&self->cgroups, labels);
	}
	return *counter;
}

static u64 *function_counter(struct prometheus *self, const struct sample *sample)
{
	struct frame markers[2];
	const struct function *function =
		charge_frames(&as_reported, sample, markers).frames->symbol->function;
	u64 **counter = table_intern(&self->counter_of_function, &function, sizeof(function),
				     sizeof(*counter), NULL);

	if (!*counter) {
		/* Anyone may read the file, and a bare address may be the kernel's. */
		char *name __free =
			escape(function->kind == SYMBOL_ADDRESS ? MARKER_UNKNOWN : function->name);
		char *module __free = escape(function->label);
		char *labels __free = xasprintf("function=\"%s\",module=\"%s\"", name, module);

		*counter = league_counter(&self->functions, labels);
	}
	return *counter;
}

static void count_sample(struct prometheus *self, const struct event *event)
{
	const struct sample *sample = &event->sample;

	self->by_context[sample->context] += sample->weight;
	if (sample->flags & SAMPLE_MASKED)
		self->masked += sample->weight;
	if (!charge_shows(&as_reported, sample->context))
		return;
	*cgroup_counter(self, event) += sample->weight;
	*function_counter(self, sample) += sample->weight;
}

static int prometheus_put(struct sink *sink, struct event *event)
{
	struct prometheus *self = container_of(sink, struct prometheus, stage.sink);

	if (event->type == EVENT_SAMPLE)
		count_sample(self, event);
	else if (event->type == EVENT_LOSS)
		loss_add(&self->loss, &event->loss);
	return sink_put(self->stage.next, event);
}

static int by_falling_ticks(const void *first, const void *second)
{
	const u64 *a = *(const u64 *const *)first, *b = *(const u64 *const *)second;

	return compare(*b, *a) ?: strcmp(table_key(a), table_key(b));
}

static struct seat *weakest_seat(struct league *league)
{
	struct seat *weakest = league->seats;

	for (struct seat *seat = league->seats; seat < league->seats + PROMETHEUS_TOP; seat++) {
		if (!seat->labels)
			return seat;
		if (seat->score < weakest->score)
			weakest = seat;
	}
	return weakest;
}

/* Moves the round's ticks to the seats. Every tick goes to one counter, and no counter falls. */
static void league_settle(struct league *league)
{
	VECTOR(const u64 *) newcomers = {};
	const u64 *ticks;

	for (struct seat *seat = league->seats; seat < league->seats + PROMETHEUS_TOP; seat++) {
		u64 *own = seat->labels ? league_counter(league, seat->labels) : &(u64){ 0 };

		seat->ticks += *own;
		seat->score = max(SCORE_KEPT * seat->score, (double)*own);
		*own = 0;
	}
	table_for_each(ticks, &league->round)
		if (*ticks)
			*vector_add(&newcomers) = ticks;
	vector_sort(&newcomers, by_falling_ticks);
	vector_for_each(newcomer, &newcomers) {
		struct seat *seat = weakest_seat(league);

		if (seat->labels && **newcomer <= SCORE_TO_UNSEAT * seat->score) {
			league->others += **newcomer;
			continue;
		}
		league->others += seat->ticks - seat->printed;
		free(seat->labels);
		*seat = (struct seat){ xstrdup(table_key(*newcomer)), **newcomer, 0, **newcomer };
	}
	free(newcomers.items);
	table_clear(&league->round);
}

static void print_heading(FILE *out, const char *name, const char *help)
{
	bool is_counter = strstr(name, "_total");

	fprintf(out, "# HELP fpsample_%s %s\n# TYPE fpsample_%s %s\n", name, help, name,
		is_counter ? "counter" : "gauge");
}

static void print_single(FILE *out, const char *name, const char *help, double value)
{
	print_heading(out, name, help);
	fprintf(out, "fpsample_%s %.15g\n", name, value);
}

static void print_seconds(FILE *out, const char *name, const char *labels, u64 ticks, u32 hz)
{
	fprintf(out, "fpsample_%s{%s} %.6f\n", name, labels, (double)ticks / hz);
}

static void print_league(FILE *out, const char *name, struct league *league, const char *others,
			 u32 hz)
{
	for (struct seat *seat = league->seats; seat < league->seats + PROMETHEUS_TOP; seat++) {
		if (seat->labels)
			print_seconds(out, name, seat->labels, seat->ticks, hz);
		seat->printed = seat->ticks;
	}
	print_seconds(out, name, others, league->others, hz);
}

static void print_time(struct prometheus *self, FILE *out)
{
	print_heading(out, "cpu_seconds_total", "CPU time by context, estimated from samples.");
	for (enum context context = 0; context < CONTEXT_UNKNOWN; context++) {
		char *labels __free = xasprintf("context=\"%s\"", context_names[context]);

		if (!context_is_wait(context))
			print_seconds(out, "cpu_seconds_total", labels, self->by_context[context],
				      self->hz);
	}
	print_single(out, "masked_seconds_total", "The part of that with interrupts off.",
		     (double)self->masked / self->hz);
	print_heading(out, "cgroup_cpu_seconds_total", "Busy time of the top cgroups.");
	print_league(out, "cgroup_cpu_seconds_total", &self->cgroups,
		     "cgroup=\"" MARKER_OTHERS "\"", self->hz);
	print_heading(out, "function_cpu_seconds_total", "Self time of the top functions.");
	print_league(out, "function_cpu_seconds_total", &self->functions,
		     "function=\"" MARKER_OTHERS "\",module=\"\"", self->hz);
}

static void print_losses(const struct prometheus *self, FILE *out)
{
	const struct loss *loss = &self->loss;

	print_heading(out, "lost_seconds_total", "CPU time for which no sample was taken.");
	print_seconds(out, "lost_seconds_total", "reason=\"full\"", loss->full, self->hz);
	print_seconds(out, "lost_seconds_total", "reason=\"missed\"", loss->missed, self->hz);
	print_seconds(out, "lost_seconds_total", "reason=\"throttled\"", loss->throttled, self->hz);
	print_single(out, "lost_records_total", "Lost records other than samples.", loss->events);
}

static void print_health(const struct agent_health *health, FILE *out)
{
	print_single(out, "history_bytes", "What the history takes on disk.",
		     health->history_bytes);
	print_single(out, "history_failing", "1 while the history cannot be written.",
		     health->is_failing);
	print_single(out, "history_dropped_seconds_total",
		     "Time whose samples were dropped, because they could not be written.",
		     (double)health->dropped_ns / NSEC_PER_SEC);
	print_single(out, "last_update_timestamp_seconds", "When this file was written.",
		     health->unix_ns / NSEC_PER_SEC);
}

void prometheus_print(struct stage *stage, const struct agent_health *health, FILE *out)
{
	struct prometheus *self = container_of(stage, struct prometheus, stage);

	league_settle(&self->cgroups);
	league_settle(&self->functions);
	table_clear(&self->counter_of_cgroup);
	table_clear(&self->counter_of_function);
	if (!out)
		return;
	print_time(self, out);
	print_losses(self, out);
	print_health(health, out);
}

static void league_clear(struct league *league)
{
	for (size_t i = 0; i < PROMETHEUS_TOP; i++)
		free(league->seats[i].labels);
	table_clear(&league->round);
}

static void prometheus_destroy(struct stage *stage)
{
	struct prometheus *self = container_of(stage, struct prometheus, stage);

	league_clear(&self->cgroups);
	league_clear(&self->functions);
	table_clear(&self->counter_of_cgroup);
	table_clear(&self->counter_of_function);
	free(self);
}

struct stage *prometheus_create(u32 hz)
{
	struct prometheus *self = xcalloc(1, sizeof(*self));

	self->stage = (struct stage){ .sink.put = prometheus_put, .destroy = prometheus_destroy };
	self->hz = hz;
	return &self->stage;
}
