// SPDX-License-Identifier: GPL-2.0-or-later
/* Any order of Binder events among a few threads: the slices must nest, and nothing may be left. */
#include <assert.h>

#include "binder/tracker.h"

#define THREADS 4

static int open_slices[THREADS];

static void check_slice(struct binder_observer *observer, struct event *event)
{
	int *open = &open_slices[event->task->tid];

	*open += (event->slice.edge == SLICE_BEGIN) - (event->slice.edge == SLICE_END);
	assert(*open >= 0);
}

static void check_call(struct binder_observer *observer, const struct binder_call *call,
		       const struct binder_nested *nested, bool inner)
{
	assert(call->client.name && call->origin);
}

static struct binder_event decode(u32 kind, u8 byte)
{
	if (kind == BINDER_COMMAND || kind == BINDER_RETURN)
		return (struct binder_event){
			kind, { (kind == BINDER_COMMAND ? 'c' : 'r') << 8 | byte % 32 }
		};
	return (struct binder_event){ kind,
				      { [SEND_ID] = byte & 3,
					[SEND_TO_PID] = byte >> 2 & 3,
					[SEND_TO_TID] = byte >> 4 & 3,
					[SEND_REPLY] = byte >> 6 & 1,
					[SEND_FLAGS] = byte >> 7 } };
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binder_observer observer = { check_call, check_slice };
	struct binder_tracker *tracker __scoped(binder_tracker_destroy) =
		binder_tracker_create(&observer);

	for (size_t i = 0; i + 1 < size; i += 2) {
		s32 tid = data[i] % THREADS;
		struct task task = { .id = tid + 1, .pid = tid & 2, .tid = tid, .name = "task" };
		struct event event = { .type = EVENT_BINDER, .time_ns = i, .task = &task };

		event.binder = decode(data[i] / THREADS % 16, data[i + 1]);
		binder_tracker_put(tracker, &event);
	}
	binder_tracker_finish(tracker);
	assert(!binder_tracker_in_flight(tracker));
	for (int i = 0; i < THREADS; i++)
		assert(!open_slices[i]);
	return 0;
}
