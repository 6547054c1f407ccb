// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/export.h"

#include "base/append.h"
#include "base/error.h"

/* Ten seconds of ticks at the usual rate. It bounds what one line of folded stacks can become. */
#define MAX_COPIES 10000

struct stack export_frames(struct exporter *exporter, const struct sample *sample)
{
	struct frame markers[2];
	struct stack shown = charge_frames(&exporter->options.charge, sample, markers);
	const char *marker = state_marker(sample->context, sample->flags & SAMPLE_MASKED);

	exporter->frames.count = 0;
	if (marker)
		*vector_add(&exporter->frames) =
			(struct frame){ .symbol = symbol_for_marker(marker) };
	for (u32 i = 0; i < shown.depth; i++)
		*vector_add(&exporter->frames) = shown.frames[i];
	return (struct stack){ .depth = exporter->frames.count, .frames = exporter->frames.items };
}

void export_copies(struct exporter *exporter, const struct event *event,
		   void (*write)(struct exporter *exporter, const struct event *copy))
{
	u64 period_ns = exporter->origin->hz ? NSEC_PER_SEC / exporter->origin->hz : 0;
	u64 weight = event->sample.weight, copies = 1;
	struct event copy = *event;

	if (exporter->unit == UNIT_SAMPLES && weight > MAX_COPIES)
		exporter->nr_too_heavy++;
	else if (exporter->unit == UNIT_SAMPLES)
		copies = weight;

	while (copies--) {
		copy.time_ns = event->time_ns - min(event->time_ns, copies * period_ns);
		copy.sample.weight = copies ? 1 : weight;
		weight -= copy.sample.weight;
		write(exporter, &copy);
	}
}

char *export_describe_loss(const struct exporter *exporter, const struct loss *loss)
{
	u64 storm = min(loss->storm, loss->throttled);
	const struct {
		u64 count;
		const char *what;
	} kinds[] = {
		{ loss->full, "samples lost to a full ring" },
		{ loss->missed, "ticks missed" },
		{ loss->throttled - storm, "ticks throttled" },
		{ storm, "ticks throttled in an interrupt storm" },
		{ loss->events, exporter->unit == UNIT_INSTRUCTIONS ? "gaps in the trace" :
								      "other records lost" },
	};
	char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].count)
			append(&text, "%s%" PRIu64 " %s", text ? ", " : "", kinds[i].count,
			       kinds[i].what);
	return text;
}

static void count_sample(struct exporter *exporter, const struct event *event)
{
	if (!exporter->nr_samples++ || event->time_ns < exporter->first_ns)
		exporter->first_ns = event->time_ns;
	exporter->weight += event->sample.weight;
	exporter->last_ns = max(exporter->last_ns, event->time_ns);
}

static int exporter_put(struct sink *sink, struct event *event)
{
	struct exporter *exporter = container_of(sink, struct exporter, sink);
	const struct charge_options *charge = &exporter->options.charge;

	if (charge_counts(charge, event)) {
		count_sample(exporter, event);
		if (!charge_shows(charge, event->sample.context)) {
			exporter->nr_idle++;
			return 0;
		}
		exporter->format->sample(exporter, event);
	} else if (event->type == EVENT_LOSS) {
		loss_add(&exporter->loss, &event->loss);
	} else if (event->type == EVENT_SLICE || event->type == EVENT_DELAY) {
		exporter->nr_slices++;
	}
	if (exporter->format->timeline)
		exporter->format->timeline(exporter, event);
	return exporter->out && ferror(exporter->out) ? fail("cannot write the export") : 0;
}

struct exporter *exporter_create(const struct export_format *format, const struct origin *origin,
				 const struct export_options *options, FILE *out)
{
	struct exporter *exporter __scoped(exporter_destroy) = xcalloc(1, format->size);

	*exporter = (struct exporter){
		.sink.put = exporter_put,
		.format = format,
		.origin = origin,
		.options = *options,
		.out = out,
		.unit = options->charge.off_cpu ? UNIT_NANOSECONDS : origin->unit,
	};
	return format->begin && format->begin(exporter) ? NULL : take(exporter);
}

void exporter_destroy(struct exporter *exporter)
{
	if (exporter->format->release)
		exporter->format->release(exporter);
	free(exporter->frames.items);
	free(exporter);
}

int exporter_finish(struct exporter *exporter)
{
	char *loss __free = export_describe_loss(exporter, &exporter->loss);

	if (!exporter->nr_samples && !(exporter->nr_slices && exporter->format->timeline))
		return fail("found no %s in %s; check the filters",
			    exporter->options.charge.off_cpu ? "waits" : "samples",
			    exporter->origin->name);
	if (exporter->format->end && exporter->format->end(exporter))
		return -1;

	if (exporter->nr_idle && exporter->nr_idle == exporter->nr_samples)
		notice("every sample is idle, so none was exported; add --idle to export them");
	if (loss)
		notice("the export is incomplete: %s", loss);
	if (exporter->nr_too_heavy)
		notice("%" PRIu64
		       " stacks weigh over %d samples, and a viewer that ignores weights will count each once; use folded or pprof",
		       exporter->nr_too_heavy, MAX_COPIES);
	return 0;
}
