// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples for a while, and checks that every slot of every CPU is accounted for.
 *
 *	account MS HZ [FLAGS [BUFFER_KB [STALL_MS]]]
 *
 * With MS 0 it runs until SIGTERM. Prints "ready" once it samples, and then the sums as JSON.
 */
#include <inttypes.h>
#include <signal.h>

#include "stream.h"

static volatile sig_atomic_t terminated;

static void on_term(int number)
{
	terminated = true;
}

static unsigned long argument(int argc, char **argv, int index)
{
	return index < argc ? strtoul(argv[index], NULL, 0) : 0;
}

int main(int argc, char **argv)
{
	struct stream stream = stream_open((struct fpsample_config){
		.hz = argument(argc, argv, 2),
		.flags = argument(argc, argv, 3),
		.buffer_kb = argument(argc, argv, 4),
	});
	const struct fpsample_layout *layout = &stream.layout;
	uint64_t length_ns = argument(argc, argv, 1) * 1000000, fewest, most, wakeups = 0;
	struct tally tallies[MAX_RINGS] = {}, sum = {};

	expect(layout->nr_rings <= MAX_RINGS);
	signal(SIGTERM, on_term);
	stream_expect_descriptions(&stream, tallies);
	stream_start(&stream);
	puts("ready");
	fflush(stdout);
	usleep(argument(argc, argv, 5) * 1000);
	while (!terminated && (!length_ns || now_ns() < layout->start_ns + length_ns)) {
		poll(&(struct pollfd){ .fd = stream.fd, .events = POLLIN }, 1, 1000);
		stream_drain(&stream, tallies);
		wakeups++;
	}

	/* The stream stops at some moment within the call, perhaps after that slot's tick. */
	fewest = (now_ns() - layout->start_ns) / layout->period_ns;
	expect(!ioctl(stream.fd, FPSAMPLE_IOC_STOP, 0));
	most = (now_ns() - layout->start_ns) / layout->period_ns + 1;
	stream_drain(&stream, tallies);

	for (uint32_t cpu = 0; cpu + 1 < layout->nr_rings; cpu++) {
		const struct tally *t = &tallies[cpu];
		uint64_t slots = t->samples + t->full + t->missed + t->throttled + t->offline;

		if (slots < fewest || slots > most)
			fprintf(stderr,
				"cpu%u has %" PRIu64 " slots, not %" PRIu64 " to %" PRIu64 "\n",
				cpu, slots, fewest, most);
		expect(slots >= fewest && slots <= most);
		sum.samples += t->samples;
		sum.handlers += t->handlers;
		sum.storm += t->storm;
		sum.descriptions += t->descriptions;
		sum.jobs += t->jobs;
		sum.lost_jobs += t->lost_jobs;
		sum.steps += t->steps;
		sum.lost_steps += t->lost_steps;
		sum.full += t->full;
		sum.missed += t->missed;
		sum.throttled += t->throttled;
		sum.offline += t->offline;
	}
	printf("{\"slots\": %" PRIu64 ", \"slack\": %" PRIu64 ", \"samples\": %" PRIu64
	       ", \"full\": %" PRIu64 ", \"missed\": %" PRIu64 ", \"throttled\": %" PRIu64
	       ", \"offline\": %" PRIu64 ", \"wakeups\": %" PRIu64 ", \"handlers\": %" PRIu64
	       ", \"storm\": %" PRIu64 ", \"descriptions\": %" PRIu64 ", \"jobs\": %" PRIu64
	       ", \"lost_jobs\": %" PRIu64 ", \"steps\": %" PRIu64 ", \"lost_steps\": %" PRIu64
	       "}\n",
	       fewest, most - fewest, sum.samples, sum.full, sum.missed, sum.throttled, sum.offline,
	       wakeups, sum.handlers, sum.storm, sum.descriptions, sum.jobs, sum.lost_jobs,
	       sum.steps, sum.lost_steps);
	return 0;
}
