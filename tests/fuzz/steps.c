// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Any steps in any order, from the tracker through a recording's encoder to both views. Whatever
 * they are, a delay's parts add up to it.
 */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "recording/encoder.h"
#include "source/live/delays/tracker.h"
#include "../unit/listings.h"
#include "view/why/locks.h"
#include "view/why/why.h"

#define NR_CPUS 2
#define NR_TASKS 5
#define TEXT 0x10000

/* Few values of each, so that steps often fit together. */
struct choice {
	u8 kind, task, peer, pause;
	u16 flags;
};

static struct stacks stacks;
static struct encoder *encoder;
static struct late late;
static struct locks locks;

static int check_delay(struct sink *sink, struct event *event)
{
	const struct delay *delay = event->delay;
	u64 sum_ns = 0;

	delay_ask(event, event->time_ns % 2 ? DETAIL_ALL : DETAIL_USUAL);
	for (u32 i = 0; i < delay->nr_parts; i++) {
		assert(!i || delay->parts[i].ns <= delay->parts[i - 1].ns);
		sum_ns += delay->parts[i].ns;
	}
	assert(!delay->nr_parts || sum_ns == event->sample.weight);
	assert(event->sample.weight <= event->time_ns && event->cpu < NR_CPUS);
	return sink_put(&encoder->sink, event) || sink_put(&late.sink, event) ||
	       sink_put(&locks.sink, event);
}

static int drop_chunk(struct chunk_sink *sink, const void *sections, size_t size)
{
	return 0;
}

static struct fpsample_step_peer peer_of(u8 choice)
{
	u32 tid = choice % NR_TASKS;
	s8 priority = tid % 2 ? 10 * (int)tid : -21;

	return (struct fpsample_step_peer){
		{ tid, tid, "task" }, tid, choice >> 7, priority, priority
	};
}

static void put_step(struct tracker *tracker, struct choice choice, u64 now_ns, struct sink *sink)
{
	const struct fpsample_step_peer self = peer_of(choice.task), peer = peer_of(choice.peer);
	struct {
		struct fpsample_step step;
		union {
			struct fpsample_step_lock lock; /* starts with a peer */
			struct fpsample_step_callback callback;
			struct fpsample_step_code code;
		};
		__u64 words[3];
	} record = {
		.step = { .record = { .ring = self.cpu, .time_ns = now_ns },
			  .task = self.task,
			  .host_tid = self.host_tid,
			  .flags = choice.flags & ~FPSAMPLE_STEP_USER,
			  .kind = choice.kind % 16,
			  .unmask_distance = choice.flags >> 15,
			  .priority = self.priority,
			  .stack = { offsetof(typeof(record), words), 3 * (choice.flags & 1) } },
		.lock = { peer, 8 + (choice.flags >> 11 & 8), choice.kind >> 4 },
		.words = { TEXT + 4, 0, TEXT + 0x104 + (choice.pause % 3 << 8) },
	};

	if (record.step.kind == FPSAMPLE_STEP_CALLBACK)
		record.callback =
			(typeof(record.callback)){ TEXT + 0x400, now_ns - 99 * choice.peer,
						   now_ns - 9 * choice.task };
	else if (record.step.kind >= FPSAMPLE_STEP_HANDLER &&
		 record.step.kind <= FPSAMPLE_STEP_SOFTIRQ)
		record.code = (typeof(record.code)){ TEXT, { choice.peer, "line" } };
	if (choice.kind == UINT8_MAX)
		tracker_lose_steps(tracker, &(struct fpsample_loss){ .record = record.step.record },
				   sink);
	else
		tracker_step(tracker, &record.step, sink);
}

static struct names *make_names(void)
{
	return names_create(
		read_listing("10000 T schedule\n10100 T preempt_schedule\n10200 T el1h_64_irq\n"
			     "10300 T work\n10400 t dl_task_timer\n10500 D _etext\n"));
}

static void print_views(void)
{
	FILE *out = fopen("/dev/null", "w");

	locks_sort(&locks);
	why_print(out, &late, SIZE_MAX, 2);
	why_print_json(out, &late, SIZE_MAX);
	locks_print(out, &locks, SIZE_MAX);
	locks_print_json(out, &locks, SIZE_MAX);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct chunk_sink chunks = { drop_chunk };
	static const struct origin origin;
	static struct threads threads;
	struct sink sink = { check_delay };
	u64 now_ns = NSEC_PER_SEC;
	struct tracker *tracker;
	struct choice choice;

	if (!stacks.names) {
		stacks.names = make_names();
		encoder = encoder_create(&chunks, ENCODE_QUICKLY);
		threads_init(&threads, NR_CPUS);
	}
	tracker = tracker_create(&stacks, &threads, NR_CPUS);
	late_init(&late, 2, 0);
	locks_init(&locks);
	coverage_begin_source(&late.coverage, &origin);
	coverage_begin_source(&locks.coverage, &origin);
	for (; size >= sizeof(choice); data += sizeof(choice), size -= sizeof(choice)) {
		memcpy(&choice, data, sizeof(choice));
		now_ns += choice.pause * choice.pause;
		put_step(tracker, choice, now_ns, &sink);
	}
	tracker_finish(tracker, &sink);
	print_views();
	locks_deinit(&locks);
	late_deinit(&late);
	tracker_destroy(tracker);
	return 0;
}
