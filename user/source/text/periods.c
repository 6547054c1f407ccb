// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/periods.h"

#include "base/error.h"
#include "base/text.h"

/* The events whose period is known to be of a unit. */
static const struct {
	const char *event;
	enum unit unit;
} units[] = {
	{ "fpstat-samples", UNIT_SAMPLES },	{ "fpstat-instructions", UNIT_INSTRUCTIONS },
	{ "fpstat-wait-ns", UNIT_NANOSECONDS }, { "fpstat-events", UNIT_EVENTS },
	{ "offcpu-time", UNIT_NANOSECONDS },
};

/* Within a twentieth. */
static bool is_near(u64 period, u64 usual)
{
	return max(period, usual) - min(period, usual) <= usual / 20;
}

void periods_survey(struct periods *periods, u64 period)
{
	periods->least = periods->seen++ ? min(periods->least, period) : period;
	periods->most = max(periods->most, period);
}

void periods_decide(struct periods *periods, const char *event, struct origin *origin)
{
	u64 usual = periods->least + (periods->most - periods->least) / 2;

	periods->are_weights = true;
	origin->period = usual;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text_starts_with(event, units[i].event)) {
			origin->unit = units[i].unit;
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

u64 periods_weigh(struct periods *periods, u64 period)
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

void periods_report(const struct periods *periods, const char *file)
{
	if (periods->uneven)
		notice("%s: %" PRIu64
		       " later samples have other periods than the first, and count as one for each %" PRIu64
		       " events",
		       file, periods->uneven, periods->usual);
}
