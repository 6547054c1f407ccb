/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts one recording's events into profiles of about a minute, and sends each when it is whole. */
#ifndef FPSTAT_PUSH_BATCHER_H
#define FPSTAT_PUSH_BATCHER_H

#include "base/calendar.h"
#include "export/otlp.h"
#include "push/courier.h"
#include "push/bookmarks.h"

struct batcher {
	struct sink sink;
	/* Set these, and call batcher_init(): */
	const struct origin *origin;
	struct otlp_resource resource;
	struct period period; /* by the calendar; what lies before it counts as sent */
	struct courier *courier;
	struct bookmarks *bookmarks; /* NULL to send all, and note nothing */

	u64 samples; /* that the server has accepted */
	bool is_past_period;
	/* private */
	struct exporter *exporter;
	struct period span; /* of that */
	u64 events, sent_events, weight;
};

void batcher_init(struct batcher *batcher);
/* Call it after each read of the source. */
int batcher_end_chunk(struct batcher *batcher);
/* Sends what is left. With @is_whole the file will not grow, and its place moves on to the next. */
int batcher_finish(struct batcher *batcher, bool is_whole);
void batcher_deinit(struct batcher *batcher);

#endif
