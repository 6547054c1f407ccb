// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/choose.h"

#include "base/error.h"
#include "coresight/decoder.h"

static bool fits(const struct stream *stream, struct stream_choice choice)
{
	return (choice.id < 0 || stream->id == choice.id) &&
	       (choice.cpu < 0 || stream->cpu == choice.cpu);
}

/* Gaps alone are worth showing if there is nothing else: they name what is missing. */
static int interest(const struct history *history)
{
	return history->activations.count ? 2 : !!history->totals.gaps;
}

static const struct stream *first_with_content(struct trace *trace, struct stream_choice choice)
{
	struct histories *histories __scoped(histories_destroy) =
		histories_create(trace, NULL, false);
	const struct stream *best = NULL;
	int most = -1, equals = 0;

	if (trace_decode(trace, histories))
		return NULL;
	vector_for_each(stream, &trace->streams) {
		int its = interest(histories->of[stream - trace->streams.items]);

		if (!fits(stream, choice) || its < most)
			continue;
		equals = its == most ? equals + 1 : 1;
		best = its == most ? best : stream;
		most = its;
	}
	if (best && most && equals > 1)
		notice("showing stream %u, the first of %d; choose with --stream or --cpu",
		       best->id, equals);
	return best;
}

const struct stream *trace_choose_stream(struct trace *trace, struct stream_choice choice)
{
	const struct stream *found = NULL;

	vector_for_each(stream, &trace->streams) {
		if (found && fits(stream, choice))
			return first_with_content(trace, choice);
		if (fits(stream, choice))
			found = stream;
	}
	if (!found)
		fail("%s has no such stream; 'fpstat trace summary' lists them", trace->name);
	return found;
}
