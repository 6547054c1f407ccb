// SPDX-License-Identifier: GPL-2.0-or-later
#include "ring.h"

void fpsample_ring_report_loss(struct fpsample_ring *ring, __u64 time_ns)
{
	struct fpsample_loss *loss = fpsample_ring_at(ring, ring->head);

	if (!ring->has_loss || fpsample_ring_used(ring) > ring->size - sizeof(*loss))
		return;
	*loss = ring->loss;
	fpsample_ring_commit(ring, &loss->record, FPSAMPLE_RECORD_LOSS, sizeof(*loss), time_ns);
	ring->loss = (struct fpsample_loss){};
	ring->has_loss = false;
}
